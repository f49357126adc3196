"""The one page, with its styles and scripts inside it. An export has its documents inside it too."""

import base64
import hashlib
from pathlib import Path

import msgspec

from outrider.base.clock import timestamp
from outrider.base.errors import UsageError
from outrider.base.files import replace_file
from outrider.base.text import well_formed
from outrider.serve.dashboard.documents import Documents

_STATIC = Path(__file__).with_name("static")
_SCRIPTS = (
    "dom",
    "parts",
    "deciding",
    "change",
    "tonight",
    "findings",
    "funnel",
    "map",
    "explorations",
    "fleet",
    "app",
)


def page(documents: Documents, is_export: bool = False) -> str:
    style = "\n".join(path.read_text("utf-8") for path in sorted(_STATIC.glob("*.css"), key=_is_a_views))
    script = "\n".join((_STATIC / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    given: dict[str, object] = {"name": well_formed(documents.repository.primary.name)}
    if is_export:
        given |= {"exported_at": timestamp(), "documents": documents.all()}
    reach = "none" if is_export else "self"
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; base-uri 'none'; "
        f"form-action 'none'; connect-src '{reach}'; require-trusted-types-for 'script'"
    )
    data = msgspec.json.encode(given).decode().replace("<", "\\u003c")
    return (_STATIC / "page.html").read_text("utf-8").format(policy=policy, style=style, script=script, data=data)


def export(documents: Documents, target: Path) -> None:
    try:
        if target.exists() and target.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"{target} exists, and is no page: name a new file, or one that ends in .html.")
        replace_file(target.resolve(), page(documents, is_export=True))
    except OSError as error:
        raise UsageError(f"{target} can't be written ({error.strerror}): name another file.") from None


def _is_a_views(style: Path) -> tuple[bool, str]:
    """The shared styles come first."""
    return style.name != "page.css", style.name


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
