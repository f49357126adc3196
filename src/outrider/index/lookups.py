"""Python code that finds a definition by a name that it builds, as in `getattr(self, f"_on_{event}")`."""

import re

LOOKUP_WORDS = ("getattr", "hasattr", "startswith", "endswith", "methodcaller", "globals")

_LOOKUP = re.compile("|".join(rf"{word}\(" for word in LOOKUP_WORDS))
_PREFIX = re.compile(r"""["'](\w++)(?:\{|%|["'] *\+)|(?:startswith\(|(?i:prefix) *= *)["'](\w++)["']""")
_SUFFIX = re.compile(r"""(?:\}|%s|\+ *["']|endswith\(["'])(_\w++)["']""")
_ANY_PRIVATE = re.compile(r"""getattr\([\w.]+, f?["']_(\{|%|["'])""")


def may_look_up(source: str, name: str, owner: str, is_its_file: bool) -> bool:
    first, last = re.split(r"(?<=[^_])_", name)[0], name.rpartition("_")[2]
    if (not is_its_file and f"{first}_" not in source and f"_{last}" not in source) or not _LOOKUP.search(source):
        return False
    prefixes = (one or other for one, other in _PREFIX.findall(source))
    if name.startswith(tuple(prefix for prefix in prefixes if prefix.strip("_"))):
        return True
    # A suffix or a lone underscore fits too many names to count far from the definition.
    is_near = is_its_file or bool(owner and owner in source)
    return is_near and bool(name.endswith(tuple(_SUFFIX.findall(source))) or _ANY_PRIVATE.search(source))
