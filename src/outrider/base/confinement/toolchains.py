"""Finding the user's toolchains wherever they lie, without the projects and logins that lie beside them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from outrider.base.confinement.places import env_files_in, is_too_wide, links_to

# Version managers keep these, and reach them through shims. A variable may name another place.
_MANAGED = {
    "RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "RBENV_ROOT": ".rbenv", "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta", "SDKMAN_CANDIDATES_DIR": ".sdkman/candidates", "MISE_DATA_DIR": ".local/share/mise",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python", "PLAYWRIGHT_BROWSERS_PATH": ".cache/ms-playwright",
    "GEM_HOME": ".local/share/gem/ruby", "ASDF_DIR": ".asdf",
}  # fmt: skip
_IN_THE_HOME = (".tool-versions", ".python-version", ".gem/ruby", "Library/Caches/ms-playwright")
# Each holds a list of a toolchain's folders, or of certificates.
_NAMING_FOLDERS = (
    *("JAVA_HOME", "GOROOT", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME", "DOTNET_ROOT", "ANDROID_HOME", "CUDA_HOME"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
    *("PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "GEM_PATH", "NODE_PATH", "PYTHONHOME", "PIP_FIND_LINKS", "UV_FIND_LINKS"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "PIP_CERT", "CARGO_HTTP_CAINFO", "LOCALE_ARCHIVE"),
    *("npm_config_cafile", "NPM_CONFIG_CAFILE"),
)
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# One of these beside a folder of programs shows that the whole is an installation: conda, a JDK, Go, Node, Rust,
# Homebrew, Maven, Gradle, Python, or a version manager.
_MARKS = (
    *("conda-meta", "lib/jrt-fs.jar", "lib/tools.jar", "pkg/tool", "include/node", "lib/rustlib", "Cellar"),
    *("boot/plexus-classworlds*", "lib/gradle-*.jar", "lib/python3*/os.py", "lib/pypy3*", "libexec/*env", "shims"),
)
_NOT_OF_AN_INSTALLATION = ("var", ".condarc", ".env", "etc/npmrc")
# Of any other folder, which may be a project of the user's or their ~/.local.
_LIBRARIES = (
    *("libexec", "include", "pyvenv.cfg", "lib/*.so*", "lib/*.dylib", "lib/*.jar", "lib/python*", "lib/pypy*"),
    *("lib/node_modules", "lib/ruby", "lib/perl5", "lib/gcc", "lib/clang", "lib64", "share/cmake*", "share/git-core"),
)


class Toolchains:
    """Collects what some programs need in order to run."""

    def __init__(self) -> None:
        self.readable: list[Path] = []
        self.hidden: list[Path] = []
        self._seen: set[Path] = set()

    def add_program(self, program: Path) -> None:
        """With what its links and its first line lead to. A link to what is no program leads nowhere."""
        if not self._is_new(program) or not (os.path.isfile(program) and os.access(program, os.X_OK)):
            return
        self.readable.append(program)
        real = program.resolve()
        for place in (*filter(os.path.isfile, links_to(program)), real):
            self._add_what_holds(place)
        if interpreter := _interpreter_of(real):
            self.add_program(interpreter)

    def add_programs_in(self, folder: Path) -> None:
        if _is_of_the_system(folder.resolve()):
            programs = [entry for entry in _entries(folder) if not _is_of_the_system(entry.resolve())]
        else:
            programs = _entries(folder)
            if folder.name in _PROGRAM_FOLDERS or not _lies_in_a_project(folder):
                self.add_folder(folder)
            self._add_what_holds(folder.resolve() / "any")
        for program in programs:
            self.add_program(program)

    def add_folder(self, folder: Path) -> None:
        self.readable.append(folder)
        if not _is_of_the_system(folder):
            self.hidden += env_files_in(folder)

    def _add_what_holds(self, program: Path) -> None:
        if _is_of_the_system(program):
            return
        packages = [folder for folder in program.parents if folder.name == "node_modules"]
        if packages:
            self.readable.append(packages[-1])
        elif program.parent.name in _PROGRAM_FOLDERS:
            self._add_installation(program.parent.parent)
        elif program.is_relative_to("/opt") and any(program.parent.glob("*.so")):  # such as a browser
            self.readable.append(program.parent)

    def _add_installation(self, root: Path) -> None:
        if not self._is_new(root):
            return
        if not is_too_wide(root) and any(any(root.glob(mark)) for mark in _MARKS):
            self.readable.append(root)
            self.hidden += [root / name for name in _NOT_OF_AN_INSTALLATION]
            return
        if os.path.isfile(root / "pyvenv.cfg"):
            self.readable += _parts_of(root, ("bin", "lib", "share"))
            self.add_program(root / "bin/python")
        self.readable += _parts_of(root, _LIBRARIES)

    def _is_new(self, path: Path) -> bool:
        is_new = path not in self._seen
        self._seen.add(path)
        return is_new


def users_toolchains() -> Toolchains:
    variables = {name: os.environ.get(name, "") for name in ("PATH", *_MANAGED, *_NAMING_FOLDERS)}
    return _toolchains(Path.home(), tuple(variables.items()), _stamps(variables["PATH"]))


@lru_cache(maxsize=1)
def _toolchains(home: Path, variables: tuple[tuple[str, str], ...], _stamps: tuple[int, ...]) -> Toolchains:
    """Looked for again when a program has been installed or upgraded."""
    value, found = dict(variables), Toolchains()
    for folder in _folders_in(value["PATH"]):
        if not is_too_wide(folder):
            found.add_programs_in(folder)
    found.readable += [home / name for name in _IN_THE_HOME]
    found.readable += [
        Path(value[name]).absolute() if value[name] else home / usual for name, usual in _MANAGED.items()
    ]
    for name in _NAMING_FOLDERS:
        for folder in _folders_in(value[name]):
            found.add_folder(folder)
    return found


def _lies_in_a_project(folder: Path) -> bool:
    """Then only its programs are readable. A home folder that is kept in git makes no project of all in it."""
    return any(os.path.exists(place / ".git") and not is_too_wide(place) for place in (folder, *folder.parents))


def _stamps(path: str) -> tuple[int, ...]:
    return tuple(folder.stat().st_mtime_ns for folder in _folders_in(path))


def _folders_in(value: str) -> list[Path]:
    return [
        Path(part) for part in dict.fromkeys(value.split(os.pathsep)) if os.path.isabs(part) and os.path.exists(part)
    ]


def _entries(folder: Path) -> list[Path]:
    """Of a system's folder only the links, since nothing else there can lead out of it."""
    with suppress(OSError), os.scandir(folder) as entries:
        only_links = _is_of_the_system(folder.resolve())
        return [Path(entry) for entry in entries if not only_links or _may_lead_out(entry)]
    return []


def _may_lead_out(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and "/" in os.readlink(entry)


def _is_of_the_system(path: Path) -> bool:
    return path.parts[1:2] in (("usr",), ("bin",), ("sbin",), ("etc",), ("nix",)) and not path.is_relative_to(
        Path.home()
    )


def _parts_of(root: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    """A clone can bring links by these names, which must not open what they lead to."""
    for pattern in patterns:
        yield from (part for part in root.glob(pattern) if part.resolve().is_relative_to(root))


def _interpreter_of(script: Path) -> Path | None:
    with suppress(OSError), script.open("rb") as file:
        first = file.readline(512)
        words = first[2:].split()
        if first.startswith(b"#!") and words and words[0].startswith(b"/") and b"\0" not in first:
            return Path(os.fsdecode(words[0]))
    return None
