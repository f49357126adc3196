"""A function from another package's entry point. It runs as a command, so that it is confined and ended like one."""

import json
import os
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points

from outrider.base.text import decode

GROUP = "outrider.agents"


def plugin_commands() -> dict[str, tuple[str, ...]]:
    return {
        entry_point.name.lower(): (sys.executable, "-P", "-m", __name__, entry_point.name)
        for entry_point in entry_points(group=GROUP)
    }


def _serve(name: str) -> None:
    role, access, tier = (os.environ[f"OUTRIDER_{key}"] for key in ("ROLE", "ACCESS", "TIER"))
    schema = json.loads(os.environ.get("OUTRIDER_SCHEMA", "null"))
    with redirect_stdout(sys.stderr):
        ask = entry_points(group=GROUP)[name].load()
        answer = ask(decode(sys.stdin.buffer.read()), role=role, access=access, tier=tier, schema=schema)
    sys.stdout.buffer.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())


if __name__ == "__main__":
    _serve(sys.argv[1])
