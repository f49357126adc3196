"""The table of languages. CONTRIBUTING.md says how to add one.

Every query imports this module, so it imports nothing itself.
"""


class Language:
    __slots__ = ("extensions", "file_names", "grammar", "interpreters", "queries")

    def __init__(self, grammar: str, queries: str, extensions: str, file_names: str = "", interpreters: str = ""):
        self.grammar = grammar  # `tree_sitter_X.function`, without the `tree_sitter_`
        self.queries = queries.split()  # files in queries/, joined in this order
        self.extensions = extensions.split()
        self.file_names = file_names.split()
        self.interpreters = interpreters.split()  # in a shebang, without a version


LANGUAGES = {
    "python": Language("python.language", "python", "py pyi pyw ipynb", "sconstruct sconscript", "python pypy uv"),
    "javascript": Language("javascript.language", "ecmascript javascript jsx", "js mjs cjs jsx", "", "node nodejs bun"),
    "typescript": Language("typescript.language_typescript", "ecmascript typescript", "ts mts cts", "", "deno tsx"),
    "tsx": Language("typescript.language_tsx", "ecmascript typescript jsx", "tsx"),
    "go": Language("go.language", "go", "go"),
    "rust": Language("rust.language", "rust", "rs"),
    "java": Language("java.language", "java", "java"),
    "c": Language("c.language", "c", "c h"),
    "cpp": Language("cpp.language", "cpp c", "cc cpp cxx c++ hh hpp hxx h++ inl ipp tpp cppm ixx cu cuh ino"),
    "csharp": Language("c_sharp.language", "csharp", "cs csx"),
    "ruby": Language(
        "ruby.language", "ruby", "rb rake gemspec ru", "rakefile gemfile guardfile podfile vagrantfile fastfile", "ruby"
    ),
    "php": Language("php.language_php", "php", "php phtml", "", "php"),
    "kotlin": Language("kotlin.language", "kotlin", "kt kts"),
    "swift": Language("swift.language", "swift", "swift", "", "swift"),
    "scala": Language("scala.language", "scala", "scala sc sbt", "", "scala"),
    "elixir": Language("elixir.language", "elixir", "ex exs", "", "elixir"),
    "lua": Language("lua.language", "lua", "lua", "", "lua luajit"),
    "bash": Language("bash.language", "bash", "sh bash bats zsh ksh", ".bashrc .zshrc", "sh bash dash ksh zsh bats"),
    "haskell": Language("haskell.language", "haskell", "hs", "", "runghc runhaskell"),
    "zig": Language("zig.language", "zig", "zig"),
}  # fmt: skip

# Markup with scripts in it. No grammar reads such a file whole, so only the index gives it a language.
COMPONENTS = ("vue", "svelte", "astro")

_BY_EXTENSION = {extension: name for name, row in LANGUAGES.items() for extension in row.extensions}
_BY_FILE_NAME = {file_name: name for name, row in LANGUAGES.items() for file_name in row.file_names}
_BY_INTERPRETER = {interpreter: name for name, row in LANGUAGES.items() for interpreter in row.interpreters}


def language_of(path: str, first_line: bytes = b"") -> str:
    """The name of the file's language, or "". `first_line` decides for a file without an extension."""
    file_name = path.rpartition("/")[2].lower()
    if file_name in _BY_FILE_NAME:
        return _BY_FILE_NAME[file_name]
    stem, _, extension = file_name.rpartition(".")
    if stem:
        return _BY_EXTENSION.get(extension, "")
    return _BY_INTERPRETER.get(_interpreter(first_line), "")


def indexed_language(path: str, first_line: bytes = b"") -> str:
    """The same, or one of COMPONENTS."""
    stem, _, extension = path.rpartition("/")[2].lower().rpartition(".")
    return extension if stem and extension in COMPONENTS else language_of(path, first_line)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _interpreter(first_line: bytes) -> str:
    if not first_line.startswith(b"#!"):
        return ""
    for word in first_line[2:].partition(b"\n")[0].decode(errors="replace").split():
        program = word.rpartition("/")[2]
        if program != "env" and not word.startswith("-") and "=" not in word:
            return program.rstrip("0123456789.")
    return ""
