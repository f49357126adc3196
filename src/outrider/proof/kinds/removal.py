"""The proof of a removal: only whole definitions and files go, and nothing refers to them afterwards."""

import re
from collections.abc import Iterator

from outrider.base.text import decode, printable
from outrider.base.wording import counted, series
from outrider.index.facts import Import
from outrider.index.imports.paths import name_of
from outrider.index.roles import role
from outrider.index.syntax import quoted, text
from outrider.proof.changed_files import ChangedFile, files_between
from outrider.proof.documents import is_document
from outrider.proof.gate import Gate
from outrider.proof.kinds.no_failing_test import NoFailingTest
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, listed
from outrider.proof.removing.cuts import Code, NoRemoval, cut_nodes
from outrider.proof.removing.losses import Gone, Loss, loss_between, require_only_definitions
from outrider.proof.removing.references import Remains, module_of, steps_of, uses
from outrider.proof.removing.unnamed_uses import unnamed_uses
from outrider.proof.testcode import is_named

_REASONS_SHOWN = 20
_RULES = """\
- Delete only whole functions, methods, classes, constants or files, and statements right behind a `return` or the like.
  The imports, export-list entries, comments and docs that go with them go too. Add and alter no code.
- If the issue names what is to go, remove only that, and what only that used.
- Afterwards no code, test, string, configuration or document may refer to what went. A changelog may.
- Keep what takes effect without being named: what a decorator or a base class may register, special methods, a method
  that overrides or is overridden, one of two definitions of a name, and a constant whose value is an effectful call.
- A script, or a file that is not code, may go only if the issue gives its path.
- Configuration may lose only lines that name a deleted file. A test may go only if the issue retires it."""


class Removal(NoFailingTest):
    name = "removal"
    rules = _RULES
    depends_on_its_base = True

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        if is_document(gate.bench.objects, gate.base, file.path):
            return
        yield gate.inspector.weakening(file)
        if not file.changed.old or (file.changed.new and file.changed.new.mode != file.changed.old.mode):
            yield "it is new or has a new mode, and a removal only deletes"
        elif file.changed.new:
            try:
                _require_only_cuts(file)
            except NoRemoval as why:
                yield str(why)

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        change = _Change(gate, progress)
        if reasons := list(dict.fromkeys(change.reasons_against())):
            lines = (f"- {printable(reason)}" for reason in reasons[:_REASONS_SHOWN])
            raise Refusal("\n".join(["Only what nothing needs may be removed:", *lines]))
        kept_files = [loss for loss in change.losses if loss.old.path not in change.deleted]
        gone = [*change.deleted, *(found.title for loss in kept_files for found in loss.gone)]
        shown = []
        if gone:
            shown.append(f"it adds no code, and removes {listed(gone)}, to which nothing in the repository refers.")
            shown.append("users outside the repository, and names that are computed at run time, could not be checked.")
        if unreachable := sum(len(loss.unreachable) for loss in kept_files):
            shown.append(f"it removes {counted(unreachable, 'statement')} that could never be reached.")
        if not shown:
            raise Refusal("No definition or file of the project was removed.")
        return shown


def _require_only_cuts(file: ChangedFile) -> None:
    old, new = Code.of(file.path, file.old), Code.of(file.path, file.new)
    if old and new and file.changes_tests:
        cut_nodes(old, new)
    if loss := _loss_in(file):
        require_only_definitions(loss)
    elif not (old and new) and not set(_lines(file.new)) <= set(_lines(file.old)):
        raise NoRemoval("it gains or alters a line, and a removal only deletes")


def _loss_in(file: ChangedFile) -> Loss | None:
    old, new = Code.of(file.path, file.old_code), Code.of(file.path, file.new_code)
    return loss_between(old, new) if old and new and not file.is_test else None


def _lines(data: bytes) -> list[str]:
    return [words for line in decode(data).split("\n") if (words := line.strip().rstrip(","))]


class _Change:
    def __init__(self, gate: Gate, progress: Progress) -> None:
        objects, self._issue = gate.bench.objects, f"{gate.subject.title}\n{gate.subject.body}"
        files = files_between(objects, progress.base, progress.draft)
        self._files = [
            file for file in files if not file.is_test and not is_document(objects, progress.base, file.path)
        ]
        self.deleted = [file.path for file in self._files if not file.changed.new]
        try:
            self.losses = list(filter(None, map(_loss_in, self._files)))
        except NoRemoval as why:
            raise Refusal(f"It is no longer a plain removal: {why}.") from None
        gone = [found for loss in self.losses for found in loss.gone]
        self._before, self._after = Remains(objects, progress.base, []), Remains(objects, progress.draft, gone)
        self._gone_names = {found.definition.name for found in gone} | set(map(module_of, self.deleted))

    def reasons_against(self) -> Iterator[str]:
        yield from self._not_asked_for()
        losses = {loss.old.path: loss for loss in self.losses}
        for file in self._files:
            loss = losses.get(file.path)
            if not file.changed.new:
                yield from self._against_deleting(file.path, loss)
            elif loss:
                yield from self._against_the_lists(loss)
            else:
                yield from self._against_lost_lines(file)
            for gone in loss.gone if loss else ():
                if reason := next(unnamed_uses(gone, self._after), ""):
                    yield f"{gone.title} of {file.path} {reason}."
                elif gone.definition.owner and self._after.has_lost(file.path, gone.definition.owner):
                    continue
                elif places := series(self._after.references(gone)):
                    yield f"{gone.title} of {file.path} is still named in {places}."

    def _not_asked_for(self) -> Iterator[str]:
        """If the issue names what is to go, all else that goes must have served that."""
        gone = [found for loss in self.losses for found in loss.gone]
        defined = [found.name for loss in self.losses for found in loss.old.outline.definitions]
        if not any(is_named(self._issue, name) for name in defined):
            return
        words, left = set(re.findall(r"[\w$]+", self._issue)), list[Gone]()
        for found in gone:
            if found.code.path in self.deleted and name_of(found.code.path) in self._issue:
                words.add(found.definition.name)
        while (rest := [found for found in gone if found.definition.name not in words]) != left:
            words.update(
                word for found in gone if found not in rest for word in re.findall(r"[\w$]+", text(found.node))
            )
            left = rest
        for found in left:
            yield f"{found.title} of {found.code.path} is not named by the issue, and was not used by what that names."

    def _against_deleting(self, path: str, loss: Loss | None) -> Iterator[str]:
        if places := series(self._after.references_to_file(path)):
            yield f"{path} is still named in {places}."
        is_found_by_its_place = not loss or role(path) == "config"
        if (is_found_by_its_place or (loss and loss.others)) and path not in self._issue:
            yield f"{path} is more than definitions, so it may go only if the issue gives its path."
        elif loss and loss.others:
            users = (place for place in self._before.references_to_file(path) if self._is_a_user(place))
            if places := series(users):
                yield f"{path} runs {quoted(loss.others[0])} when it is loaded, and {places} named it."

    def _is_a_user(self, place: str) -> bool:
        path = place.rpartition(":")[0]
        return path not in self.deleted and role(path) not in ("docs", "test")

    def _against_the_lists(self, loss: Loss) -> Iterator[str]:
        """An import that nothing used may be there for what loading it does, or to hand a name on."""
        path = loss.old.path
        for name in (name for name in loss.exports if name not in self._gone_names):
            yield f"{path} no longer exports `{name}`, whose definition stays."
        for found in loss.imports:
            name = _bound_by(found, loss.old.family)
            is_still_bound = any(_bound_by(kept, loss.new.family) == name for kept in loss.new.outline.imports)
            was_used = uses(loss.old, name) and not is_still_bound
            if uses(loss.new, name) and not is_still_bound:
                yield f"{path} still uses `{name}`, whose import goes."
            elif not was_used and self._gone_names.isdisjoint(steps_of(found)):
                yield f"{path} loses the import of `{name}`, which goes with nothing that is removed."

    def _against_lost_lines(self, file: ChangedFile) -> Iterator[str]:
        kept = iter(_lines(file.new))
        wanted = next(kept, None)
        for words in _lines(file.old):
            if words == wanted:
                wanted = next(kept, None)
            elif not any(name_of(path) in words for path in self.deleted):
                yield f"{file.path} loses the line `{words[:80]}`, which names no deleted file."
        if wanted is not None:
            yield f"{file.path} gains or moves a line."


def _bound_by(found: Import, family: str) -> str:
    steps = [step for step in steps_of(found) if not re.fullmatch(r"v\d+", step)] or [found.module]
    return found.alias or (steps[0] if family == "python" and not found.name else steps[-1])
