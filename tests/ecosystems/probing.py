"""A repository as a hunt gets it: on a confined workbench, with its detected commands."""

import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.repository import Repository
from outrider.discover.ground import Ground
from outrider.researchers.hunt.probes import PROBES
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects

_UV = os.environ.get("UV") or shutil.which("uv")
_FOR_THE_INDEX = {
    name: value
    for name, value in os.environ.items()
    if re.fullmatch(r"(?i)(UV|PIP)_\w*INDEX\w*|SSL_CERT_\w+|REQUESTS_CA_BUNDLE|\w+_PROXY", name)
}


def use_python(sealed, monkeypatch, with_the_index=False):
    """This Python with its pytest, and uv."""
    if not _UV:
        pytest.skip("needs uv")
    (sealed / "bin/uv").symlink_to(_UV)
    (sealed / "bin/python3").symlink_to(Path(sys.executable).resolve())
    (sealed / "bin/pytest").symlink_to(Path(sys.executable).with_name("pytest"))
    monkeypatch.setenv("PATH", f"{sealed}/bin:/usr/bin:/bin")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for name, value in (_FOR_THE_INDEX if with_the_index else {"UV_OFFLINE": "1"}).items():
        monkeypatch.setenv(name, value)


@contextmanager
def ground_of(repo):
    tree = git.locate(repo.root)
    repository, objects = Repository.of(tree), Objects(tree.git_folder)
    bench = Workbench(repository, objects, settings_for(repository, print), threading.Event(), print)
    bench.get_ready(is_confined=True)
    head = objects.commit_of("HEAD")
    try:
        yield Ground(bench, bench.detector.commands_at(head), head)
    finally:
        bench.close()
        objects.close()


def faults_of(name, repo, files):
    repo.write(files).commit()
    with ground_of(repo) as ground:
        faults = list(next(probe for probe in PROBES if probe.name == name).run(ground))
    assert not repo.git("status", "--porcelain", "--ignored", "--", ".", ":!.outrider")
    return faults


def by_hand(fault, repo):
    """What a person sees who types its command in a fresh clone."""
    clone = repo.root.with_name("clone")
    repo.git("clone", "-q", ".", str(clone))
    return subprocess.run(
        ["sh", "-c", f"exec 2>&1; {fault.command}"], cwd=clone, stdout=subprocess.PIPE, text=True
    ).stdout
