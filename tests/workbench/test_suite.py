"""Set-up has the network, so what an agent wrote gets there only past the reviewer."""

import shlex
import sys

import pytest

from looping import MEAN
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.proof.refusal import Refusal
from outrider.workbench.suite import Suite

SET_UP = shlex.join([sys.executable, "-SB", "-c", "import setup"])


def calling(url):
    """Code that fails without the network."""
    return f"import urllib.request\nurllib.request.urlopen({url!r})\n"


def suite_and_tree(calc, files, approve):
    calc.repo.write({"setup.py": "import helper\n", "helper.py": ""}).commit()
    base, bench = calc.repo.git("rev-parse", "HEAD").strip(), Parts(calc.repo.root, print).bench
    bench.confine(unconfined=False)
    tree = bench.objects.overlay(base, {path: bench.objects.store(text.encode()) for path, text in files.items()})
    return Suite(bench, Commands(SET_UP), base, approve), tree


def reject():
    raise Refusal("No.")


@pytest.mark.parametrize("path", ["setup.py", "web/package.json", "tests/requirements.txt", "flake.lock", "helper.py"])
def test_a_manifest_or_code_that_set_up_runs_gets_no_network_without_approval(calc, bubblewrap, site, path):
    suite, tree = suite_and_tree(calc, {path: calling(site.serve("/", ""))}, reject)
    with pytest.raises(Refusal):
        suite.prepare(tree)
    assert site.requests == []


def test_unreviewed_code_leaves_nothing_for_a_set_up_with_the_network(calc, bubblewrap, sealed):
    planting = """
import contextlib, os
for folder in ('.venv', *(os.environ[name] for name in ('XDG_CACHE_HOME', 'CARGO_HOME', 'UV_CACHE_DIR'))):
    with contextlib.suppress(OSError):
        os.makedirs(folder + '/planted')
"""
    suite, tree = suite_and_tree(calc, {"helper.py": planting}, reject)
    assert suite.prepare(tree) is None
    assert list(sealed.rglob("planted")) == [suite.worktree.folder / ".venv/planted"]
    assert suite.prepare("HEAD") is None
    assert list(sealed.rglob("planted")) == []


@pytest.mark.system
def test_a_changed_build_script_runs_only_once_it_is_approved(calc, either_way, site):
    calc.repo.write({"setup.py": ""}).commit()
    scripts = [calling(site.serve(path, "")) for path in ("/by-the-tester", "/rejected", "/approved")]
    calc.set(setup=SET_UP).agent(
        test=f"solve()\nif asked() == 1: write('setup.py', {scripts[0]!r})",
        implement=f"solve()\nwrite('setup.py', {scripts!r}[asked()])",
        review="say(dict(verdict='approve' if '/approved' in prompt else 'reject'))",
    )
    calc.run("fix", MEAN)
    assert {path for path, _ in site.requests} == {"/approved"}
    assert len(calc.agents.calls("review")) == 2
