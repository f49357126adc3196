"""Rendering a repository's template. Jinja can't stop one that never ends, so it gets a process of its own."""

import json
import pickle
import resource
import subprocess
import sys
from contextlib import suppress
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from outrider.base.text import fence_for, shorten

_CPU_SECONDS = 3
_MOST_MEMORY = 1024**3
_LONGEST_PROMPT = 32 * 1024**2


class BrokenTemplate(Exception):
    """The message says how."""


def quoted(text: str) -> str:
    """Text from users, repositories and models, in a fence that it can't close."""
    fence = fence_for(str(text))
    return f"{fence}\n{text}\n{fence}"


# A template gets no more of Python than the values that it is given.
JINJA = ImmutableSandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)
JINJA.filters["quoted"] = quoted


def render_override(source: str, values: dict[str, Any]) -> str:
    command = [sys.executable, "-P", "-m", __name__]
    # In a session of its own, Ctrl-C does not make it look broken.
    done = subprocess.run(command, input=pickle.dumps((source, values)), capture_output=True, start_new_session=True)
    if done.returncode:
        raise BrokenTemplate(f"it did not end within the limits of {_CPU_SECONDS} s and 1 GB")
    answer = json.loads(done.stdout)
    if "problem" in answer:
        raise BrokenTemplate(answer["problem"])
    return str(answer["prompt"])


def _answer(source: str, values: dict[str, Any]) -> dict[str, str]:
    try:
        prompt = JINJA.from_string(source).render(values)
    except jinja2.TemplateSyntaxError as error:
        return {"problem": f"line {error.lineno}: {shorten(str(error), 200)}"}
    except Exception as error:  # a template can fail as any Python expression can
        return {"problem": shorten(str(error) or type(error).__name__, 200)}
    if not prompt.strip():
        return {"problem": "it gives no text"}
    if len(prompt) > _LONGEST_PROMPT:
        return {"problem": f"it gives more than {_LONGEST_PROMPT >> 20} MB of text"}
    return {"prompt": prompt}


def _main() -> None:
    source, values = pickle.load(sys.stdin.buffer)
    seconds = int(resource.getrusage(resource.RUSAGE_SELF).ru_utime) + _CPU_SECONDS
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: _MOST_MEMORY}
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):  # the user's own limit is lower, or the system has no such limit
            resource.setrlimit(kind, (limit, limit))
    json.dump(_answer(source, values), sys.stdout)


if __name__ == "__main__":
    _main()
