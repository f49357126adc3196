"""Proposals as JSON: what researchers print, and what Outrider prints."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from outrider.base.cleaning import Cleaner
from outrider.base.errors import UsageError
from outrider.base.text import decode, decode_strictly, shorten
from outrider.discover.records import PROOF_KEY, Discovery, Dropped, Proposal

if TYPE_CHECKING:
    from outrider.discover.researcher import Catalogue

MOST_BYTES = 32 * 1024 * 1024
MOST_PROPOSALS = 10_000
NOT_PRINTED_OF_A_REPRODUCTION = ("selection", "patch")

_FIELDS = {field.name: field for field in msgspec.structs.fields(Proposal)}
_CORE = {"title", "evidence", "estimated_complexity", "confidence", "source", "severity", "named_consumer", "rule"}
# A researcher can't give itself a verdict or a score.
_OF_THE_CYCLE = {"norm_title", "fingerprint", "score", "verdict", "reason", PROOF_KEY}
_OF_STRUCTURAL_FIXES = {"instances", "fingerprints", "gap_checks"}
_CHOICES = ("estimated_complexity", "severity", "source")


def parse_json(data: bytes) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(decode(data))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def read_json(path: Path, most_bytes: int = MOST_BYTES) -> Any:
    """The path - is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            data = file.read(most_bytes + 1)
        if len(data) > most_bytes:
            raise UsageError(f"{path} is over the limit of {most_bytes >> 20} MB: split it.")
        return parse_json(decode_strictly(data, str(path)).encode())
    except OSError as error:
        raise UsageError(f"{path} can't be read ({error.strerror}): name a file that exists.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON in UTF-8 ({error}): correct it.") from None


def read_answer(
    answer: Any, source: str, cleaner: Cleaner, catalogue: "Catalogue"
) -> tuple[list[Proposal], list[Dropped]]:
    """The valid proposals and the others. An answer of another shape raises ValueError."""
    if not isinstance(answer, dict) or not isinstance(items := answer.get("proposals"), list):
        raise ValueError('it is no object with a list of "proposals"')
    if len(items) > MOST_PROPOSALS:
        raise ValueError(f"it has more than the limit of {MOST_PROPOSALS:,} proposals")
    source = cleaner.text(named.strip()) if isinstance(named := answer.get("source"), str) and named.strip() else source
    valid, invalid = [], []
    for item in items:
        try:
            valid.append(_proposal(cleaner.value(item), source, catalogue))
        except (msgspec.ValidationError, RecursionError) as error:
            title = item.get("title") if isinstance(item, dict) else None
            title = shorten(cleaner.text(title), 200) if isinstance(title, str) else ""
            invalid.append(Dropped("format", shorten(str(error).replace("`$.", "`"), 200), title, source))
    return valid, invalid


def _proposal(item: Any, source: str, catalogue: "Catalogue") -> Proposal:
    given = {key: value for key, value in msgspec.convert(item, dict[str, Any]).items() if key not in _OF_THE_CYCLE}
    known: dict[str, Any] = {}
    for key in given.keys() & _FIELDS.keys() - _OF_STRUCTURAL_FIXES - {"extra", "reproduction"}:
        if given[key] is None or key in _CORE or _fits(given[key], key):  # else it is a key of the researcher's own
            known[key] = given.pop(key)
    known = {key: value for key, value in known.items() if value is not None}
    known["source"] = known.get("source") or source
    known |= {key: known[key].strip().lower() for key in _CHOICES if isinstance(known.get(key), str)}
    if catalogue.of(str(known["source"])).needs_everything and "severity" not in known:
        raise msgspec.ValidationError(f"{known['source']} must give a severity")
    known |= {key: " ".join(known[key].split()) for key in ("title", "rule") if isinstance(known.get(key), str)}
    return msgspec.convert(known | {"extra": dict(sorted(given.items()))}, Proposal)


def _fits(value: Any, key: str) -> bool:
    try:
        msgspec.convert(value, _FIELDS[key].type)
    except msgspec.ValidationError:
        return False
    return True


def proposal_json(proposal: Proposal) -> dict[str, Any]:
    """Optional keys that are empty are left out."""
    whole: dict[str, Any] = msgspec.to_builtins(proposal) | {"instances": list(map(proposal_json, proposal.instances))}
    extra, always = whole.pop("extra"), _CORE | _OF_THE_CYCLE
    own = {key: value for key, value in whole.items() if key in always or value}
    own |= {} if proposal.gap_check is None else {"gap_check": proposal.gap_check}
    for key in NOT_PRINTED_OF_A_REPRODUCTION if proposal.reproduction else ():
        del own["reproduction"][key]
    return {**own, **extra}


def discovery_json(found: Discovery, explain: bool) -> dict[str, Any]:
    whole: dict[str, Any] = msgspec.to_builtins(msgspec.structs.replace(found, proposals=()))
    whole["proposals"] = list(map(proposal_json, found.proposals))
    return {key: value for key, value in whole.items() if explain or key != "dropped"}
