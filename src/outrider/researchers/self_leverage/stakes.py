"""Telling low stakes from high. A command is harmless only if it is known to be: what is unknown is not."""

import re
from collections.abc import Callable
from typing import Literal

Work = Literal["none", "check", "upkeep"]  # nothing of note; tests and linters; building, generating and formatting

HIGH_STAKES = re.compile(
    r"(?<![a-z])(deploy|publish|push|upload|delet|remov|destr[ou]|drop|wip(e|ing)|purg|prun|eras|truncat|overwrit"
    r"|replac|migrat|reset|revert|restor|roll ?back|restart|reboot|discard|irreversibl|undone|secret|password"
    r"|credential|(prod|production|staging|live|remote|token|keys?|sudo|ssh|scp|rsync|rm|rmtree|unlink|curl|wget|aws"
    r"|gcloud|kubectl|terraform|helm|database|db|sign|costs?|paid|billing|send|2fa|otp|env)(?![a-z]))",
    re.IGNORECASE,
)
JUDGMENT = re.compile(
    r"\b(review|inspect|decid|choos|judg|approv|verif|examin|proofread|summar|describ|explain|highlight|curat|translat"
    r"|looks?\b|as (appropriate|needed|necessary)|if (appropriate|needed|necessary)|deliberate|on purpose|intentional)",
    re.IGNORECASE,
)

_QUIET = re.compile(
    r"echo|printf|cd|pushd|popd|pwd|ls|cat|grep|wc|sort|head|tail|date|true|false|test|\[|:|exit|return|break|continue"
    r"|set|sleep|dirname|basename|tr|diff|read|git (status|diff|log|rev-parse)"
)
_CHECKS = re.compile(r"pytest|unittest|tox|mypy|pyright|flake8|pylint|eslint|jest|shellcheck|golangci-lint")
_UPKEEP = re.compile(
    r"ruff|black|isort|prettier|gofmt|goimports|rustfmt|tsc|protoc|sphinx-build|doxygen|pip-compile|cog|mkdir|touch|cp"
    r"|doctoc|pandoc|go mod tidy|(uv|poetry|pdm|pipenv) (lock|export)|uv pip compile|pre-commit run|npm (install|ci)$"
)
_RUNNERS = re.compile(r"make|just|task|npm|pnpm|yarn|bun|cargo|go|mkdocs|buf|sqlc|nox|hatch|poetry|uv")
_WRAPPER = re.compile(r"((uv|poetry|pdm|pipenv) run|npx|python[\d.]*( -m)?|bash|sh|node|tsx|time) ")
_UPKEEP_WORD = re.compile(
    r"(?<![a-z])((re|code)?gen(erate)?|(re)?build|compile|fmt|format|docs?|html|proto|stubs|toc)(?![a-z])"
)
_CHECK_WORD = re.compile(r"(?<![a-z])(tests?|lint|check|typecheck|vet|clippy|coverage)(?![a-z])")
_NOT_A_STEP = re.compile(r"(?<![a-z])(serve|watch|start|dev|release|clean|install|force)(?![a-z])|://|[$`]|\s[/~]")
_ORDINARY_CODE = re.compile(r"(?<!os)\.(replace|remove(pre|suf)fix)\(|\bkeys?\b")
_NETWORK = re.compile(r"\b(requests|httpx|urllib|boto3|axios|fetch|gh|docker)\b")


def work_of(command: str, body_of: Callable[[str], str]) -> Work | None:
    """What a simple command does; None unless it is local and harmless. `body_of` gives a script's or target's text."""
    command = " ".join(command.split())
    while wrapper := _WRAPPER.match(command):
        command = command[wrapper.end() :]
    if _begins(_QUIET, command):
        return "none"
    if HIGH_STAKES.search(command) or _NOT_A_STEP.search(command) or re.search("[;|&]", command):
        return None
    if _begins(_CHECKS, command):
        return "check"
    if _begins(_UPKEEP, command):
        return "upkeep"
    program, *arguments = command.split() or [""]
    if _RUNNERS.fullmatch(program):
        name = next(
            (argument for argument in arguments if argument != "run" and not argument.startswith("-")),
            "build" * (program == "make"),
        )
    elif "/" in program or program.endswith((".sh", ".py", ".js", ".mjs", ".ts")):
        name = program
    else:
        return None
    body = _ORDINARY_CODE.sub("", body_of(name))
    if HIGH_STAKES.search(body) or _NETWORK.search(body):
        return None
    name = name.rpartition("/")[2]
    if body.strip() and re.search("update|sync|refresh", name):  # too vague to trust unseen
        return "upkeep"
    return "upkeep" if _UPKEEP_WORD.search(name) else "check" if _CHECK_WORD.search(name) else None


def _begins(names: re.Pattern[str], command: str) -> bool:
    return bool(re.match(rf"(?:{names.pattern})(?: |$)", command))
