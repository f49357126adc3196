"""What a hunt is supplied with."""

import pytest

from ecosystems.probing import ground_of, use_python
from node_projects import Registry, manifest, use_node
from outrider.researchers.hunt.aids import aids_for, last_complaints
from outrider.workbench.suite import Suite

pytestmark = pytest.mark.usefixtures("bubblewrap")

CALC = {
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
    "calc.py": "import lacking\n\n\ndef twice(text: str | None) -> str:\n    return text.upper()\n",
    "other.py": "len(1, 2)\n",
    "examples/use.py": "len(1, 2)\n",
}


def as_a_hunter(ground, command):
    with Suite(*ground) as suite:
        suite.lend(ground.head)
        return suite.runner.for_an_agent(command, lambda: False, 1000).output


@pytest.mark.parametrize(("internet", "why"), [(False, "with the internet"), (True, "could not be installed")])
def test_what_cannot_be_had_is_a_note(repo, sealed, monkeypatch, internet, why):
    use_python(sealed, monkeypatch)
    with ground_of(repo.write(CALC).commit()) as ground:
        assert last_complaints(ground.bench, ground.head) is None
        aids = aids_for(ground, internet)
    assert aids[:3] == ((), "", ()) and [why in note for note in aids.notes] == [True, True]


@pytest.mark.system
def test_python_gets_hypothesis_behind_its_own_packages_and_the_complaints_last(repo, sealed, monkeypatch):
    use_python(sealed, monkeypatch, with_the_index=True)
    with ground_of(repo.write(CALC).commit()) as ground:
        aids = aids_for(ground, internet=True)
        assert not aids.notes and {complaint[:2] for complaint in aids.complaints} == {("calc.py", 5), ("other.py", 1)}
        importing = "python3 -c 'import hypothesis, sys; print(hypothesis.__file__.startswith(sys.path[-1]))'"
        assert as_a_hunter(ground, aids.preamble + importing) == "True"
        assert "No module named 'hypothesis'" in as_a_hunter(ground, importing)
    with ground_of(repo.write({"other.py": ""}).commit()) as ground:
        assert [complaint.path for complaint in last_complaints(ground.bench, ground.head)] == ["calc.py"]
        assert aids_for(ground, internet=False) == aids._replace(complaints=aids.complaints[:1])


@pytest.mark.system
def test_javascript_gets_fast_check_also_in_a_module(repo, sealed, monkeypatch, site):
    use_node(sealed, monkeypatch)
    Registry(site, monkeypatch).publish("fast-check", "4.0.0")
    module = "import { createRequire } from 'node:module'; console.log(createRequire(import.meta.url)('fast-check'));"
    with ground_of(repo.write({"package.json": manifest(), "try.mjs": module}).commit()) as ground:
        assert as_a_hunter(ground, f"{aids_for(ground, internet=True).preamble}node try.mjs") == "4.0.0"
