"""Whether one of the repository's types has a member."""

import re

from outrider.index.claims.project import Project, nearest
from outrider.index.claims.python_names import Missing
from outrider.index.facts import Definition

_TYPES = ("class", "struct", "interface", "trait", "enum", "type")
_ADD_NOTHING = re.compile(
    r"object|ABC|Generic|Protocol|Drop|Debug|Display|Clone|Copy|Default|Send|Sync|Unpin|(Try)?From|(Partial)?Eq|Hash"
    r"|(Ref)?UnwindSafe"
)
_PLATFORM_TYPES = re.compile(
    r"Array|Object|Promise|Map|Set|Date|Error|String|Number|URL|Buffer"
    r"|Symbol|File|Path|Option|Result|Vec|Box|Duration|Iterator|Stream|Future|Exception"
)
# What derives, blanket implementations and prototypes give every type.
_UNIVERSAL = re.compile(
    r"__\w+|prototype|name|length|call|bind|apply|toString|clone|default|(try_)?(from|into|parse)(_\w+)?|to_\w+|as_\w+"
    r"|fmt|eq|cmp|hash|builder|(de)?serialize"
)
_DYNAMIC = re.compile(
    r"__getattr(ibute)?__|\bsetattr\((self|cls)\b|metaclass=(?!(abc\.)?ABCMeta)|new Proxy|Object\.assign\(|Deref for"
)


def missing_member(project: Project, owner: str, word: str, separator: str = ".") -> Missing | None:
    types = _types(project, owner)
    if not types or _PLATFORM_TYPES.fullmatch(owner) or _UNIVERSAL.fullmatch(word):
        return None
    if all(definition.kind == "type" for _, definition in types):  # an alias
        return None
    seen = {owner}
    for path, definition in types:  # the list grows by each type's bases
        body = "\n".join(project.index.lines(path)[definition.start - 1 : definition.end])
        if _DYNAMIC.search(body) or (definition.kind == "type" and project.family(path) != "rust"):
            return None
        for base in {re.split(r"[.:]", written)[-1] for written in definition.bases} - seen:
            seen.add(base)
            if not (inherited := _types(project, base)) and not _ADD_NOTHING.fullmatch(base):
                return None
            types += inherited
    files = [path for path, _ in types]
    # In Go and Rust a type's methods can be in any file; elsewhere one can be attached from outside.
    is_spread = any(project.family(path) in ("go", "rust") for path in files)
    attached = re.compile(rf"\.{word} *=[^=]|[\"']{word}[\"']")
    if project.has_word(files, word) or project.is_generated(word):
        return None
    for path in project.holding(word):
        if project.has_word([path], word) if is_spread else attached.search(project.code(path)):
            return None
    subtypes = (defined for path in project.index.defining(word) for defined in project.index.outline(path).definitions)
    if any(owner in subtype.bases for subtype in subtypes):  # documents name what subclasses have by their base
        return None
    if is_spread and any(_DYNAMIC.search(project.code(path)) for path in files):
        return None
    close = nearest(
        word,
        (member.name for path in files for member in project.index.outline(path).definitions if member.owner in seen),
    )
    return Missing(f"{owner}{separator}{word}", word, close and f"{owner}{separator}{close}")


def _types(project: Project, name: str) -> list[tuple[str, Definition]]:
    index = project.index
    paths = (path for path in index.defining(name) if index.files[path].role == "source" and project.family(path))
    return [
        (path, definition)
        for path in paths
        for definition in index.outline(path).definitions
        if definition.name == name and definition.kind in _TYPES
    ]
