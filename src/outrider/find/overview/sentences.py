"""Steps put into words."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from outrider.find.overview.names import quoted_code
from outrider.find.overview.steps import Context

_CLAUSES = 2  # in one sentence


class Told(NamedTuple):
    """A step that was chosen. With no clause, its comment speaks for it."""

    contexts: tuple[Context, ...]
    comment: str
    clause: str = ""  # such as "calls send()"
    result: str = ""  # the name that a call's result gets
    alternatives: tuple[Context, ...] = ()  # further conditions under which the same is done


def sentences_for(steps: Sequence[Told]) -> Iterator[str]:
    before: tuple[Context, ...] = ()
    seen: set[Context] = set()
    is_first = True
    for has_clause, group in groupby(_with_results(steps), key=lambda step: bool(step.clause)):
        if not has_clause:
            comments = dict.fromkeys(f'"{step.comment}"' for step in group)
            yield f"{'It notes' if is_first else 'Next'}: {', then '.join(comments)}."
            is_first = False
            continue
        for run in _runs(_joined(list(group))):
            first = run[0]
            opening = _opening(first.contexts, before, seen)
            if first.alternatives:
                opening = (
                    f"{opening.removesuffix(', it')}, or {', or '.join(phrases([c]) for c in first.alternatives)}, it"
                )
            clauses = ", then ".join(dict.fromkeys(step.clause for step in run))
            sentence = f"{opening} {clauses}" + (f' ("{first.comment}").' if first.comment else ".")
            yield sentence[0].upper() + sentence[1:]
            before, is_first = () if first.alternatives else first.contexts, False
            seen.update(first.contexts)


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
            or step.contexts != run[0].contexts
        ):
            yield run
            run = []
        run.append(step)
    yield run


def _opening(contexts: tuple[Context, ...], before: tuple[Context, ...], seen: set[Context]) -> str:
    """A sentence up to its verb. What earlier sentences have said of the contexts is not said again."""
    if not contexts:
        return "it"
    if contexts == before:
        return "there it also"
    # After "if A and B", "otherwise" could mean either.
    is_plain = before and contexts[:-1] == before[:-1] and all(context.kind != "if" for context in contexts[:-1])
    if is_plain and contexts[-1].kind == "else" and contexts[-1].text == before[-1].text:
        return "otherwise it"
    if before and contexts[: len(before)] == before:
        return f"there, {phrases(contexts[len(before) :])}, it"
    loops = [at for at, context in enumerate(contexts) if context in seen and context.kind in ("for", "while")]
    if loops:
        return ", ".join(filter(None, ["in that loop", phrases(contexts[loops[-1] + 1 :]), "it"]))
    return f"{phrases(contexts)}, it"


def phrases(contexts: Sequence[Context]) -> str:
    """Such as "for each `line` in `lines`, if `line` and `ready`"."""
    said = []
    functions = [context for context in contexts if context.kind in ("inside", "callback")]
    contexts = [context for context in contexts if context not in functions[:-1]]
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
            return f"unless {code}" if context.text else "in the remaining case"
        case "catch":
            return f"on catching {code}" if context.text else "on an error"
        case "while":
            return f"while {code}" if context.text else "in an endless loop"
        case "for":
            loop = re.fullmatch(r"(?:const |let |var |_, )?([^;]+?) (?:in|of|:|:= range) (.+)", context.text)
            return f"for each {quoted_code(loop[1])} in {quoted_code(loop[2])}" if loop else f"in the loop {code}"
        case "else if":
            return f"in the branch for {code}"
        case "case":
            return f"in the case {code}"
        case "callback":
            return f"in the callback of {code}"
    return f"{context.kind} {code}"
