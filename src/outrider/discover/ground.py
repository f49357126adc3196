"""What a researcher gets that runs the repository's code. `discover` never gives it."""

from typing import NamedTuple

from outrider.ecosystems.records import Commands
from outrider.workbench.bench import Workbench


class Ground(NamedTuple):
    bench: Workbench
    commands: Commands  # without `test` if the project's tests can't be run
    head: str  # the commit that is looked at
