"""Outrider as users install it: outside the checkout, with only its declared dependencies."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from language_samples import SAMPLES
from outrider.index.languages import LANGUAGES
from support import Repo

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parent.parent
UV = os.environ.get("UV") or shutil.which("uv")
# The installer alone gets what it needs to reach its cache and its package index.
INSTALLER = re.compile(r"PATH|HOME|XDG_\w+|UV_(?!PROJECT)\w+|SSL_CERT_\w+|\w+_PROXY", re.IGNORECASE)
INSTALLER_ENVIRONMENT = {name: value for name, value in os.environ.items() if INSTALLER.fullmatch(name)}

NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event.startswith("socket."):
        raise SystemExit(f"tried the network: {event}")

sys.addaudithook(refuse)
"""


def uv(*arguments, cwd):
    done = subprocess.run([UV, *arguments], cwd=cwd, env=os.environ | INSTALLER_ENVIRONMENT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.skipif(not UV, reason="needs uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_parses_every_language_offline(repo, tmp_path, source):
    project = Repo.create(tmp_path / "project")
    shutil.copytree(CHECKOUT / "src", project.root / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, project.root)
    project.commit()
    requirement = f"git+{project.root.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--python", sys.executable, cwd=project.root)
        (requirement,) = project.root.glob("dist/*.whl")
    uv("venv", "--python", sys.executable, "venv", cwd=tmp_path)
    uv("pip", "install", "--python", "venv", requirement, cwd=tmp_path)
    shutil.rmtree(project.root)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "no_network.py").write_text(NO_NETWORK)
    (packages / "no_network.pth").write_text("import no_network\n")

    repo.write({f"{name}/card.{LANGUAGES[name].extensions[0]}": each.source for name, each in SAMPLES.items()})
    command = [tmp_path / "venv/bin/outrider", "find", "charge", "--flat", "-k", "30"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert {line.partition("/")[0] for line in done.stdout.splitlines() if "charge" in line} == set(LANGUAGES)
