"""A short TOML or YAML file that would cost its parser dearly is refused before it is parsed."""

import subprocess
import tomllib

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.base.errors import UsageError
from outrider.base.limits import OverLimit, load_toml, require_small_yaml
from outrider.researchers.internet.competitors import read_competitors
from support import OUTRIDER

LONG_KEY = "a" + ".a" * 30_000 + " = 1\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
COSTLY_YAML = {
    "flow": "[" * 100_000,
    "block": "- " * 100_000,
    "long": "- a\n" * 20_000,
    "aliases of aliases": LAUGHS,
    "an alias in itself": "a: &a [*a]",
    "aliases of a long value": f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]",
}


def with_little_memory(repo, *arguments):
    command = ["/bin/sh", "-c", 'ulimit -d 900000; exec "$@"', "sh", *OUTRIDER, *arguments]
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True)


def test_a_small_config_takes_little_memory(repo):
    done = with_little_memory(repo.write({".outrider/config.toml": LONG_KEY}), "discover", "--no-internet")
    assert (done.returncode, "over the limit of 16 levels" in done.stderr) == (2, True)


def test_a_projects_own_manifests_do_too(repo):
    manifests = dict.fromkeys(("pyproject.toml", "Cargo.toml", "uv.lock", "ruff.toml", "bunfig.toml"), LONG_KEY)
    repo.write(manifests | {"src/lib.rs": "use crate::a;\n", "a.py": "import os\n", "README.md": "`a.py`\n"}).commit()
    done = with_little_memory(repo, "discover", "--no-internet")
    assert (done.returncode, "MemoryError" in done.stdout + done.stderr) == (0, False), done.stderr


@given(st.text("\"'\\#.[{ \na", max_size=12), st.sampled_from(['"', "'", '"""', "'''", "#"]))
@hypothesis.settings(max_examples=500)
def test_the_limits_skip_strings_and_comments_exactly_as_toml_does(noise, quote):
    inner = "[." * 20 + noise
    text = f"# {inner}\n" if quote == "#" else f"a = {quote}{inner}{quote}\n"
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return
    assert load_toml(text) == expected
    with pytest.raises(OverLimit, match="levels"):
        load_toml(text + "b" + ".b" * 16 + " = 1")


def test_a_lock_file_may_have_any_number_of_items():
    assert len(load_toml('[[package]]\nname = "a"\n' * 4000)["package"]) == 4000


@pytest.mark.parametrize("text", COSTLY_YAML.values(), ids=COSTLY_YAML)
def test_a_list_of_competitors_has_limits(tmp_path, text):
    (tmp_path / "competitors.yml").write_text(text)
    with pytest.raises(UsageError, match=r"over the limit of (16 levels|10,000 keys)"):
        read_competitors(tmp_path / "competitors.yml")


def test_an_alias_counts_as_what_it_stands_for():
    shared = f"a: &a [{'x, ' * 99}]\n"
    require_small_yaml(shared + f"b: [{'*a, ' * 90}]")
    with pytest.raises(OverLimit):
        require_small_yaml(shared + f"b: [{'*a, ' * 100}]")
