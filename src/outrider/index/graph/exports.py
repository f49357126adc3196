"""The names under which a JavaScript module offers its definitions and imports, in an export list or by default."""

from outrider.base.patterns import lazy

_LIST = lazy(r"\bexport\s*(?:type\s*)?\{([^{}]*)\}(?!\s*from\b)")
_RENAMED = lazy(r"(?:type )?([\w$]+)(?:\s+as\s+([\w$]+))?")
_OBJECT = lazy(r"(?:\bmodule\.exports\s*=|\bexport\s+default)\s*\{([^{}]*)\}")
_PROPERTY = lazy(r"(?:^|,)\s*([\w$]+)\s*:\s*([\w$]+)\s*(?=,|$)")
# As in `memo(Card)`, `connect(state)(Card)`, `memo(forwardRef(function Card…` or `Card as Component`.
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
WRAPPERS = rf"(?:[\w$.]+(?:<[^()]*>)?(?:{_ARGUMENTS})?\(\s*)*"
_DEFAULT = lazy(
    rf"(?:\bmodule\.exports\s*=|\bexport\s+default)\s*{WRAPPERS}(?:(?:async\s+)?function\s+([\w$]+)|([\w$]+)(?![\w$(.<]))"
)


def renamed_exports(code: str) -> dict[str, str]:
    """The name in the file, by the name that importers ask for."""
    names = {outer or inner: inner for listed in _LIST.findall(code) for inner, outer in _RENAMED.findall(listed)}
    names |= {outer: inner for listed in _OBJECT.findall(code) for outer, inner in _PROPERTY.findall(listed)}
    if wrapped := _DEFAULT.search(code):
        names.setdefault("default", wrapped[1] or wrapped[2])
    return names
