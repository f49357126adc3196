import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from outrider import api


def test_find_returns_frozen_records_and_prints_nothing(repo, capfd):
    found = api.find("refund", repo.write({"a.py": "def refund(): pass\n"}).root, code=True)
    excerpt = api.Excerpt(1, 1, "def refund(): pass")
    assert isinstance(found, api.ReadingList)
    assert found.files == (api.Entry("a.py", "must", ((1, 1),), "Defines refund()", 1, 1, excerpt.text, (excerpt,)),)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(AttributeError):
        found.level = "medium"


@pytest.mark.parametrize(
    "options", [{"query": ""}, {"level": "deep"}, {"k": 0}, {"budget": 0}, {"root": "/no/such"}, {"scope": ""}]
)
def test_bad_input_raises_usage_error(repo, options):
    with pytest.raises(api.UsageError):
        api.find(**{"query": "refund", "root": repo.root} | options)


def test_threads_may_query_at_once(repo):
    repo.write({"a.py": "def refund(): pass\n"})
    with ThreadPoolExecutor(4) as pool:
        assert {found.files[0].path for found in pool.map(lambda _: api.find("refund", repo.root), range(8))} == {
            "a.py"
        }


def test_importing_it_loads_no_dependency():
    script = "import sys, outrider.api; print(sorted({'click', 'msgspec', 'tantivy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
