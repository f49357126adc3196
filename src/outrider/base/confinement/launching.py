"""Putting a program in its confinement, with this system's tool for that."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from outrider.base.confinement import bubblewrap, seatbelt
from outrider.base.confinement.layout import Layout
from outrider.base.confinement.profile import Profile
from outrider.base.process import Program


def backend() -> ModuleType:
    return seatbelt if sys.platform == "darwin" else bubblewrap


def tool() -> str:
    """Its path; "" if it is not installed."""
    found = shutil.which(backend().PROGRAM)
    return os.path.abspath(found) if found else ""


def confined(program: Program, profile: Profile, scratch: Path, *, network: bool, nests: bool = False) -> Program:
    """It may write in `scratch`. Without `network` it has a loopback. `nests` says that it makes a sandbox itself."""
    layout = Layout(profile + Profile(writable=(scratch,)))
    own = Path(tempfile.mkdtemp(prefix="confinement-", dir=scratch))
    layout.write_cleaned_files(own)
    enclosed: Program = backend().enclose(tool(), program, layout, own, network, nests)
    return enclosed
