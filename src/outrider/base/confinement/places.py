"""The folders of this machine that confinement treats in a way of their own, and the way through symbolic links."""

import os
import pwd
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/sys", "/var/cache/fontconfig"),
    *("/nix/store", "/gnu/store", "/run/current-system", "/snap", "/var/lib/ca-certificates"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple"),
    *("/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Preferences", "/Library/Keychains"),
    *("/Applications", "/private/var/db", "/private/var/select"),
    *("/etc/resolv.conf", "/etc/localtime", "/etc/hosts"),  # often links that lead out of /etc
)
# Root could read these.
SYSTEM_SECRETS = tuple(
    Path("/etc", name)
    for name in ("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "krb5.keytab", "environment")
)
_XDG_HOMES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
_MOST_LINKS = 40


def system_folders() -> list[Path]:
    return [*map(Path, _SYSTEM), *_library_folders()]


def _library_folders() -> Iterator[Path]:
    for file in Path("/etc/ld.so.conf.d").glob("*.conf"):
        with suppress(OSError):
            yield from (Path(line) for line in file.read_text(errors="replace").split() if line.startswith("/"))


def private_folders() -> list[Path]:
    """A confined program finds each of these empty, and what it writes there is thrown away."""
    folders = [Path.home(), Path("/tmp"), Path("/var/tmp")]
    with suppress(KeyError):  # the JVM goes by the account's home, whatever HOME says
        folders.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    folders += [Path(os.environ[name]) for name in _XDG_HOMES if os.path.isabs(os.environ.get(name, ""))]
    # Some service accounts have the root, or a folder of the system, for a home.
    return [folder for folder in folders if folder != Path("/") and folder.resolve() not in map(Path, _SYSTEM)]


def env_files_in(folder: Path) -> list[Path]:
    """At its top, or one step down."""
    return [path for pattern in (".env*", "*/.env*") for path in folder.glob(pattern) if os.path.isfile(path)]


def is_too_wide(folder: Path, hidden: tuple[Path, ...] = ()) -> bool:
    """Whether it holds a whole private or hidden folder. Only the user's own `readable` lets such a one in."""
    shared = [*private_folders(), Path(tempfile.gettempdir()), *(Path.home() / name for name in (".config", ".local"))]
    shared += [Path.home() / ".local/share", Path("/home"), Path("/run"), Path("/proc"), Path("/dev")]
    real = folder.resolve()
    return any(path.resolve().is_relative_to(real) for path in (*shared, *hidden))


def links_to(path: Path) -> dict[Path, str]:
    """Each symbolic link that is passed on the way to `path`, with what it says."""
    links: dict[Path, str] = {}
    reached, ahead = Path("/"), list(path.parts[1:])
    for _ in range(_MOST_LINKS):
        while ahead and not os.path.islink(reached / ahead[0]):
            reached = Path(os.path.normpath(reached / ahead.pop(0)))
        if not ahead:
            break
        link = reached / ahead[0]
        links[link] = os.readlink(link)
        reached, ahead = Path("/"), [*(reached / links[link]).parts[1:], *ahead[1:]]
    return links


def leads_out(path: Path, checkout: Path) -> bool:
    """A clone can bring a link by the name that a command or a setting uses."""
    return path.is_relative_to(checkout) and not Path(os.path.realpath(path)).is_relative_to(checkout.resolve())
