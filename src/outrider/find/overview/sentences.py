"""Steps put into words."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from outrider.find.overview.names import quoted_code
from outrider.find.overview.steps import Context

_CLAUSES = 2  # in one sentence
_TESTS = ("if", "else if")
_LOOPS = ("for", "while")
_MOST_FAILED = 3  # conditions that are quoted for an `else`


class Told(NamedTuple):
    """A step that was chosen. With no clause, its comment speaks for it."""

    contexts: tuple[Context, ...]
    comment: str
    clause: str = ""  # such as "calls send()"
    result: str = ""  # the name that a call's result gets
    alternatives: tuple[Context, ...] = ()  # further conditions under which the same is done
    follows_exit: bool = False  # one that is not told may leave before it


def sentences_for(steps: Sequence[Told]) -> Iterator[str]:
    before: tuple[Context, ...] = ()
    told: set[tuple[str, ...]] = {()}  # the rows of branches that were told from their first on
    loop: Context | None = None  # the last that was spoken of
    for has_clause, group in groupby(_with_results(steps), key=lambda step: bool(step.clause)):
        if not has_clause:
            comments = list(dict.fromkeys(f'"{step.comment}"' for step in group))
            yield f"{'Comments say' if comments[1:] else 'A comment says'} {', then '.join(comments)}."
            before = ()
            continue
        for run in _runs(_joined(list(group))):
            first = run[0]
            if first.alternatives:
                opening = ", or ".join([phrases(first.contexts), *(phrases([other]) for other in first.alternatives)])
            else:
                opening = _opening(first.contexts, before, loop, told)
            opening = ", ".join(filter(None, [opening, "if it gets that far" * first.follows_exit]))
            clauses = ", then ".join(dict.fromkeys(step.clause for step in run))
            sentence = f"{opening}{' ' if opening in ('there', 'otherwise') else ', '}it {clauses}".removeprefix(", ")
            sentence += f' (comment: "{first.comment}").' if first.comment else "."
            yield sentence[0].upper() + sentence[1:]
            before = () if first.alternatives else first.contexts
            told |= {_row(branch) for branch in before if branch.kind in _TESTS and branch.failed in told}
            loop = next((context for context in reversed(first.contexts) if context.kind in _LOOPS), loop)


def _with_results(steps: Sequence[Told]) -> Iterator[Told]:
    """A result's name is told only if a later step uses it."""
    for at, step in enumerate(steps):
        later = " ".join(
            text for other in steps[at + 1 :] for text in (other.clause, *(c.text for c in other.contexts))
        )
        is_used = step.result and not set(re.findall(r"\w+", step.result)).isdisjoint(re.findall(r"\w+", later))
        yield step._replace(clause=f"{step.clause} to get {quoted_code(step.result, 40)}") if is_used else step


def _joined(steps: list[Told]) -> list[Told]:
    """A row of checks that all end the same way is one step."""
    joined: list[Told] = []
    for step in steps:
        last = joined[-1] if joined else None
        is_alike = last and (last.clause, last.contexts[:-1], "") == (step.clause, step.contexts[:-1], step.comment)
        # Within another condition, "if A and B, or if C" would free C from A.
        is_alike = is_alike and not step.follows_exit and len(step.contexts) == 1
        if last and is_alike and all(told.contexts and told.contexts[-1].kind == "if" for told in (last, step)):
            joined[-1] = last._replace(alternatives=(*last.alternatives, step.contexts[-1]))
        else:
            joined.append(step)
    return joined


def _runs(steps: list[Told]) -> Iterator[list[Told]]:
    """The steps of each sentence. One with a comment has a sentence to itself."""
    run: list[Told] = []
    for step in steps:
        if run and (
            len(run) == _CLAUSES
            or step.comment
            or run[0].comment
            or step.alternatives
            or run[0].alternatives
            or step.follows_exit
            or step.contexts != run[0].contexts
        ):
            yield run
            run = []
        run.append(step)
    yield run


def _row(branch: Context) -> tuple[str, ...]:
    return (*branch.failed, branch.text)


def _opening(
    contexts: tuple[Context, ...], before: tuple[Context, ...], loop: Context | None, told: set[tuple[str, ...]]
) -> str:
    """A sentence up to its subject. It leans only on the sentence `before` it, and on the last loop spoken of."""
    if not contexts:
        return ""
    if contexts == before:
        return "there"
    # After "if A and B", "otherwise" could mean either.
    is_plain = before and contexts[:-1] == before[:-1] and all(context.kind in _LOOPS for context in contexts[:-1])
    if is_plain and before[-1].kind in _TESTS and contexts[-1].failed == _row(before[-1]) and _row(before[-1]) in told:
        return "otherwise" if contexts[-1].kind == "else" else f"otherwise, if {quoted_code(contexts[-1].text, 130)}"
    if before and contexts[: len(before)] == before:
        return f"there, {phrases(contexts[len(before) :])}"
    if loop in contexts:
        return ", ".join(filter(None, ["in that loop", phrases(contexts[contexts.index(loop) + 1 :])]))
    return phrases(contexts)


def phrases(contexts: Sequence[Context]) -> str:
    """Such as "for each `line` in `lines`, if `line` and `ready`"."""
    said = []
    for is_condition, group in groupby(contexts, key=lambda context: context.kind == "if"):
        if is_condition:
            said.append("if " + " and ".join(quoted_code(context.text, 130) for context in group))
        else:
            said += map(_phrase, group)
    return ", ".join(said)


def _phrase(context: Context) -> str:
    code = quoted_code(context.text, 100)
    match context.kind:
        case "else":
            failed = [quoted_code(condition, 100) for condition in context.failed]
            if not 0 < len(failed) <= _MOST_FAILED:
                return f"in the `else` of line {context.line}"
            return f"if neither {' nor '.join(failed)}" if failed[1:] else f"unless {failed[0]}"
        case "default":
            return (
                f"in the default case for {quoted_code(context.subject)}" if context.subject else "in the default case"
            )
        case "catch":
            return f"on catching {code}" if context.text else "on an error"
        case "while":
            return f"while {code}" if context.text else "in a loop"
        case "for" if not context.text.strip("; "):
            return "in a loop"
        case "for":
            loop = re.fullmatch(r"(?:const |let |var |_, )?([^;]+?) (?:in|of|:|:= range) (.+)", context.text)
            return f"for each {quoted_code(loop[1])} in {quoted_code(loop[2])}" if loop else f"in the loop {code}"
        case "else if":
            if len(context.failed) >= _MOST_FAILED:
                return f"if {code} but none of the {len(context.failed)} conditions before it"
            return f"if {code} but not {' or '.join(quoted_code(condition, 100) for condition in context.failed)}"
        case "case":
            return (
                f"where {quoted_code(context.subject, 60)} matches {code}" if context.subject else f"in the case {code}"
            )
        case "callback":
            return f"in a callback given to {code}"
        case "block":
            return f"within {code}"
    return f"{context.kind} {code}"
