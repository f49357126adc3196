"""Settings without the logins in them. A mirror's address must get through, or its packages are sought in public."""

import re

CREDENTIAL_WORD = re.compile(
    r"(?i)auth(?!or\b|or_)|token|pass(?:w|phrase|\b|_)|pwd|secret|credential|key|cookie|header|otp"
)

_URL = re.compile(r"""(?i)\b(?P<scheme>[a-z][a-z0-9+]{1,20}://)(?:[^\s/"']*@)?(?P<rest>[^\s"'?,|]*)(?:\?[^\s"',|]*)?""")
_XML_LOGINS = re.compile(r"(?s)<(servers|password|passphrase|properties)>.*?</\1>|<!--.*?-->")
# These name scopes and modules, which may have any word in them, such as `@turnkey`.
_ADDRESS = re.compile(r"""["']?(?:@[\w.-]+:registry["']?[ =:]|GO(?:PRIVATE|NOPROXY|NOSUMDB)=|[\w.-]+["']?:$)""")
_SETTING = re.compile(r"""[=:\[\]{}<>"]""")


def without_url_logins(text: str) -> str:
    return _URL.sub(r"\g<scheme>\g<rest>", text)


def without_logins(settings: str) -> str:
    """Of a file in any of the line-by-line formats that git and package managers use, or in Maven's XML."""
    if settings.lstrip().startswith("<"):
        return without_url_logins(_XML_LOGINS.sub("", settings))
    return "".join(without_url_logins(line) for line in settings.splitlines(keepends=True) if _is_harmless(line))


def _is_harmless(line: str) -> bool:
    text = line.strip()
    if text.startswith(("#", ";")):
        return False  # an old token is often kept in a comment
    is_heading = text.startswith("[") and text.endswith("]")
    if not text or is_heading or _ADDRESS.match(text):
        return True
    return bool(_SETTING.search(text)) and not CREDENTIAL_WORD.search(_URL.sub("", text))
