"""One config file, checked against the settings' types. Keys, names and choices may be in any letter case."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from outrider.base.config.settings import Participant, Prices, Settings
from outrider.base.errors import UsageError
from outrider.base.limits import MOST_ITEMS, OverLimit, load_toml
from outrider.base.text import decode, shorten

Table = dict[str, Any]

AGENT_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")
_LARGEST_FILE = 1024 * 1024


def read_config(path: Path, warnings: list[str]) -> Table:
    """The known keys of the file, with valid values; nothing if there is no file."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise UsageError(f"{path} is over the limit of 1 MB: shorten it.")
        if b"\0" in data:
            raise UsageError(f"{path} holds NUL bytes, so it is binary or UTF-16: save it as UTF-8.")
        table = load_toml(decode(data), MOST_ITEMS)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"{path} can't be read ({error.strerror}): correct or remove it.") from None
    except OverLimit as error:
        raise UsageError(f"{path} is {error}: simplify it.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    return _Reader(path, warnings).settings(table)


class _Reader:
    def __init__(self, path: Path, warnings: list[str]) -> None:
        self._path, self._warnings = path, warnings

    def settings(self, written: Table) -> Table:
        table = self._lowered(written, "")
        kinds = {field.name: field.type for field in msgspec.structs.fields(Settings)}
        use_kind, found = kinds.pop("use"), {}
        if isinstance(table.get("agents"), dict):
            table["agents"] = self._lowered(table["agents"], "agents.")
            if (use := table["agents"].pop("use", None)) is not None:
                names = self._value(use.split(",") if isinstance(use, str) else use, use_kind, "agents.use")
                found["use"] = [name.strip().lower() for name in names]
        return found | self._fields(table, kinds, "")

    def _fields(self, table: Table, kinds: Table, prefix: str) -> Table:
        found = {}
        for written, value in table.items():
            if (key := written.replace("-", "_")) in kinds:
                found[key] = self._value(value, kinds[key], prefix + key)
            else:
                shown = shorten(written, 60)
                (nearest,) = get_close_matches(key[:60], kinds, n=1, cutoff=0)
                self._warnings.append(f"{self._path}: unknown key {prefix}{shown}; the nearest is {prefix}{nearest}.")
        return found

    def _value(self, value: Any, kind: Any, key: str) -> Any:
        if kind is Participant and type(value) is int:
            value = {"count": value}
        is_struct = isinstance(kind, type) and issubclass(kind, msgspec.Struct)
        if is_struct or get_origin(kind) is dict:
            if not isinstance(value, dict):
                raise self._bad(key, value, "a table")
            table = self._lowered(value, f"{key}.")
            if is_struct:
                kinds = {field.name: field.type for field in msgspec.structs.fields(kind)}
                found = self._fields(table, kinds, f"{key}.")
                if kind is Prices and not found.keys() >= {"input", "output"}:
                    raise self._bad(key, ..., "a table with both input and output")
                return found
            return {name: self._named(name, entry, get_args(kind)[1], key) for name, entry in table.items()}
        if get_origin(kind) is Literal and isinstance(value, str):
            value = _choice(value, kind)
        if get_origin(kind) is tuple and get_origin(get_args(kind)[0]) is Literal and isinstance(value, list):
            value = [_choice(item, get_args(kind)[0]) if isinstance(item, str) else item for item in value]
        if any(isinstance(item, str) and "\0" in item for item in (value if isinstance(value, list) else [value])):
            raise self._bad(key, ..., "free of NUL characters")
        try:
            msgspec.convert(value, kind)
        except msgspec.ValidationError:
            # A key that was pasted in place of its variable's name must not be printed.
            raise self._bad(key, ... if key.endswith("_env") else value, _allowed(kind)) from None
        return value

    def _named(self, name: str, value: Any, kind: Any, key: str) -> Any:
        if key == "researchers":
            if not re.fullmatch(r"[a-z0-9][a-z0-9_.:-]{0,59}", name) or not isinstance(value, dict) or not value:
                raise self._bad(f"{key}.{name}", ..., "a table with a command, named by letters, digits and dashes")
        elif not AGENT_NAME.fullmatch(name) or name == "none" or (key, name) == ("agents", "index"):
            raise UsageError(
                f"{self._path}: {key}.{name} can't name an agent: use up to 40 letters, digits, dots and dashes, "
                'other than "none" and "index".'
            )
        return self._value(value, kind, f"{key}.{name}")

    def _lowered(self, table: Table, prefix: str) -> Table:
        lowered: Table = {}
        for key, value in table.items():
            if key.lower() in lowered:
                raise UsageError(f"{self._path}: {prefix}{key.lower()} is given twice, in other letter case: keep one.")
            lowered[key.lower()] = value
        return lowered

    def _bad(self, key: str, value: Any, allowed: str) -> UsageError:
        may_be_secret = key.partition(".")[0] == "notify"  # a webhook's address, even under the wrong key
        given = "" if value is ... or may_be_secret else f", not {shorten(msgspec.json.encode(value).decode(), 60)}"
        return UsageError(f"{self._path}: {key} must be {allowed}{given}.")


def _choice(written: str, kind: Any) -> str:
    return next((choice for choice in get_args(kind) if choice.lower() == written.strip().lower()), written)


def _allowed(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return "one of " + ", ".join(f'"{argument}"' for argument in arguments)
    if origin is Annotated:
        meta = arguments[1]
        bounds = "" if meta.ge is None else f" from {meta.ge}" + (" up" if meta.le is None else f" to {meta.le}")
        return str(meta.description or _allowed(arguments[0]) + bounds + (", one at least" if meta.min_length else ""))
    if origin is tuple:
        return f"a list in which each is {_allowed(arguments[0])}"
    return _allowed(arguments[0]) if arguments else {int: "a whole number", bool: "true or false"}.get(kind, "a string")
