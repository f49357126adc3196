"""How each language finds the meaning of a name."""

from typing import Literal, NamedTuple

from outrider.index.languages import COMPONENTS

_DOUBLE = r'"(?:[^"\\\n]++|\\.)*+"'
_SINGLE = r"'(?:[^'\\\n]++|\\.)*+'"
_LONG_DOUBLE = r'"(?:[^"\\]++|\\.)*+"'
_LONG_SINGLE = r"'(?:[^'\\]++|\\.)*+'"
_CHARACTER = r"'(?:[^'\\\n]|\\.[^'\n]{0,8})'"
_TRIPLE = r'""".*?"""'
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"#[^\n]*"
_PATTERN = r"/(?:(?<=[(=,]/)|(?<=[=,:(] /))(?:[^/\\\n]++|\\.)++/"
_C_LIKE = f"{_SLASHES}|{_TRIPLE}|{_DOUBLE}|{_CHARACTER}"


class Dialect(NamedTuple):
    family: str  # languages of one family can use each other's names
    prose: str  # a pattern for comments and strings
    types: Literal["name: Type", "Type name", "name Type", ""] = ""  # how a variable's type is declared
    implicit_self: bool = False  # a bare name can be a member of the type around it
    open_types: bool = False  # a type's members can be defined in other files
    global_names: bool = False  # other files' names are visible without an import
    apart: bool = False  # methods and variables don't hide each other
    overloads: bool = False  # functions of one name are told apart by their parameters

    @property
    def declares_variables(self) -> bool:
        """Elsewhere the first assignment makes a variable, and it lasts to the end of its function."""
        return bool(self.types) and self.family not in ("python", "php")


_JAVASCRIPT = Dialect("javascript", rf"{_SLASHES}|{_DOUBLE}|{_SINGLE}|`(?:[^`\\]++|\\.)*+`|{_PATTERN}", "name: Type")
_C = Dialect(
    "c",
    rf'R"(\w*)\(.*?(?:\)\1"|\Z)|{_C_LIKE}',
    "Type name",
    overloads=True,
    implicit_self=True,
    open_types=True,
    global_names=True,
)
_KOTLIN = Dialect("jvm", _C_LIKE, "name: Type", overloads=True, implicit_self=True)

DIALECTS = {
    "python": Dialect("python", f"{_HASH}|{_TRIPLE}|'''.*?'''|{_DOUBLE}|{_SINGLE}", "name: Type"),
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
    **dict.fromkeys(COMPONENTS, _JAVASCRIPT),
    "go": Dialect("go", f"{_C_LIKE}|`[^`]*`", "name Type", open_types=True),
    "rust": Dialect(
        "rust", rf'{_SLASHES}|r(#+)".*?(?:"\1|\Z)|{_LONG_DOUBLE}|{_CHARACTER}', "name: Type", open_types=True
    ),
    "java": Dialect("jvm", _C_LIKE, "Type name", overloads=True, implicit_self=True, apart=True),
    "kotlin": _KOTLIN,
    "scala": _KOTLIN,
    "c": _C,
    "cpp": _C,
    "csharp": Dialect(
        "csharp", f'@"(?:[^"]|"")*+"|{_C_LIKE}', "Type name", overloads=True, implicit_self=True, open_types=True
    ),
    "ruby": Dialect(
        "ruby",
        rf"{_HASH}|=begin\n.*?\n=end|<<[~-]['\"]?([A-Z_]+).*?\n\s*\1\b|{_DOUBLE}|{_SINGLE}|{_PATTERN}",
        implicit_self=True,
        open_types=True,
        global_names=True,
    ),
    "php": Dialect(
        "php", rf"{_SLASHES}|#(?!\[)[^\n]*|<<<['\"]?(\w+).*?\n\s*\1\b|{_LONG_DOUBLE}|{_LONG_SINGLE}", "Type name"
    ),
    "swift": Dialect(
        "swift", _C_LIKE, "name: Type", overloads=True, implicit_self=True, open_types=True, global_names=True
    ),
    "elixir": Dialect("elixir", f"{_HASH}|{_TRIPLE}|{_DOUBLE}", overloads=True, implicit_self=True, global_names=True),
    "lua": Dialect("lua", rf"(?:--)?\[\[.*?(?:\]\]|\Z)|--[^\n]*|{_DOUBLE}|{_SINGLE}", global_names=True),
    "bash": Dialect("bash", rf"#(?<![${{]#)[^\n]*|{_DOUBLE}|{_SINGLE}", global_names=True),
    "haskell": Dialect("haskell", rf"--[^\n]*|\{{-.*?(?:-\}}|\Z)|{_DOUBLE}", global_names=True),
    "zig": Dialect("zig", rf"\\\\[^\n]*|{_C_LIKE}", "name: Type", implicit_self=True, global_names=True),
}
PLAIN_TEXT = Dialect("", r"(?s:.+)")

SELF_WORDS = frozenset({"self", "this", "$this", "cls", "Self", "static"})
CONSTRUCTORS = frozenset({"__init__", "__new__", "constructor", "initialize", "__construct", "init"})

_BUILTIN_METHODS = """
abs add addall addeventlistener after all any append appendchild apply asbytes asmut asptr asref assign asslice asstr
at await before begin bind borrow borrowmut build bytes call cancel capacity cast catch chain charat clear clone close
collect compare compareto compile concat connect contains containskey containsvalue copy copyto count create cstr data
debug decode deepcopy default del delete deref derefmut difference discard dispose do done drain drop dump dumps each
emit empty encode end endswith entries entry entryset eq equal equals err error every exec execute exists expect
extend fetch fileno fill filter finally find findall findindex first flat flatmap flush fmt fold foreach format from
fromstr get getattribute getbytes getcause getclass getenumerator gethashcode getkey getmessage getmut getname getref
gettype getvalue group groupby has hash hashcode hasnext hasownproperty header id includes index indexof info init
insert inspect intersection into intoinner intoiter invoke isempty iserr isnone isok issome items iter iterator
itermut join json key keys keyset kind last lastindexof len length list listen load loads localaddr lock log lower
lstrip map maperr match max merge min name new next notify now off ok on once open parse path peek poll pop popleft
position print println push pushback put putall range read readline readlines readtoend readtostring recv reduce
release reject remove removeall removeeventlistener replace replaceall reserve reset resize resolve result reverse
rstrip run search seek select send set setattribute setdefault settimeout setvalue shift size skip sleep slice some
sort splice split splitlines start startswith status stop store str stream string strip sub subscribe substr substring
sum swap take tell test text then toa toarray toh tojson tolist tolowercase toowned tos tostring touppercase tovec
trim truncate tryfrom tryinto trygetvalue trylock type union unlock unshift unwrap unwrapor update upper value valueof
values wait wake wakebyref warn warning where withcapacity write writeall writeline writestring zip
"""
_BUILTIN_LIKE = frozenset(_BUILTIN_METHODS.split())


def family_of(language: str) -> str:
    return DIALECTS.get(language, PLAIN_TEXT).family


def is_builtin_like(name: str) -> bool:
    """Whether standard libraries have methods of this name, so that the name alone is no evidence."""
    return name.startswith("__") or name.lower().replace("_", "").rstrip("?!") in _BUILTIN_LIKE
