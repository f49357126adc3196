"""Set-up has the network, so what an agent wrote gets there only past the reviewer."""

import shlex
import sys

import pytest

from looping import MEAN
from outrider.loop.gate import Refusal
from outrider.loop.preparing import Bench
from outrider.loop.site import Site

SET_UP = shlex.join([sys.executable, "-SB", "-c", "import setup"])


def calling(url):
    """Code that fails without the network."""
    return f"import urllib.request\nurllib.request.urlopen({url!r})\n"


def bench_and_tree(shop, files, approve):
    shop.repo.write({"setup.py": "import helper\n", "helper.py": ""}).commit()
    base, site = shop.repo.git("rev-parse", "HEAD").strip(), Site(shop.repo.root, print)
    site.confine(unconfined=False)
    tree = site.objects.overlay(base, {path: site.objects.store(text.encode()) for path, text in files.items()})
    return Bench(site, SET_UP, "bench", base, approve), tree


def reject():
    raise Refusal("No.")


@pytest.mark.parametrize("path", ["setup.py", "web/package.json", "tests/requirements.txt", "flake.lock", "helper.py"])
def test_a_manifest_or_code_that_set_up_runs_gets_no_network_without_approval(shop, bubblewrap, site, path):
    bench, tree = bench_and_tree(shop, {path: calling(site.serve("/", ""))}, reject)
    with pytest.raises(Refusal):
        bench.prepare(tree)
    assert site.requests == []


def test_unreviewed_code_leaves_nothing_for_a_set_up_with_the_network(shop, bubblewrap, sealed):
    planting = """
import contextlib, os
for folder in ('.venv', *(os.environ[name] for name in ('XDG_CACHE_HOME', 'CARGO_HOME', 'UV_CACHE_DIR'))):
    with contextlib.suppress(OSError):
        os.makedirs(folder + '/planted')
"""
    bench, tree = bench_and_tree(shop, {"helper.py": planting}, reject)
    assert bench.prepare(tree) == ""
    assert list(sealed.rglob("planted")) == [bench.worktree.folder / ".venv/planted"]
    assert bench.prepare("HEAD") == ""
    assert list(sealed.rglob("planted")) == []


@pytest.mark.system
def test_a_changed_build_script_runs_only_once_it_is_approved(shop, either_way, site):
    shop.repo.write({"setup.py": ""}).commit()
    scripts = [calling(site.serve(path, "")) for path in ("/by-the-tester", "/rejected", "/approved")]
    shop.set(setup=SET_UP).agent(
        test=f"solve()\nif asked() == 1: write('setup.py', {scripts[0]!r})",
        implement=f"solve()\nwrite('setup.py', {scripts!r}[asked()])",
        review="say(dict(verdict='approve' if '/approved' in prompt else 'reject'))",
    )
    shop.run("fix", MEAN)
    assert {path for path, _ in site.requests} == {"/approved"}
    assert len(shop.agents.calls("review")) == 2
