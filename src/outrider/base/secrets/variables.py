"""Telling a secret by its exact value, which is that of one of the user's variables, or a webhook's address."""

import os
from collections.abc import Iterator
from functools import cache

from outrider.base.secrets.shapes import Span, shaped_secrets

_CREDENTIAL_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS")
_CREDENTIAL_WORDS = frozenset({"PASS", "PWD", "PAT", "AUTH"})  # only whole, or BYPASS would count
_SHORTEST = 6
_SHORTEST_WORD = 12  # a value such as `postgres` or `production` is also in ordinary text
_SHORTEST_RANDOM = 16  # a shorter one may be part of a hash by chance

_addresses: set[str] = set()


def keep_address_secret(address: str) -> None:
    """From now on it is masked, and so is the token at its end."""
    if "://" in address:
        token = address.partition("?")[0].rstrip("/").rpartition("/")[2]
        _addresses.update([address, token] if _is_random(token) else [address])


def secrets_of_variables(text: str) -> Iterator[Span]:
    for value in secret_values() | _addresses:
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            if len(value) >= _SHORTEST_RANDOM or not _is_inside_a_word(text, start, end):
                yield start, end
            start = text.find(value, end)


@cache
def secret_values() -> frozenset[str]:
    """Each line counts alone, since a value may be printed with its lines escaped or indented."""
    secrets = (secret for name, value in os.environ.items() for secret in _secrets_in(name, value))
    lines = (line.strip() for secret in secrets for line in secret.splitlines())
    return frozenset(line for line in lines if not _is_ordinary(line))


def _secrets_in(name: str, value: str) -> Iterator[str]:
    *first_words, last_word = name.upper().split("_")
    # Where more words follow, it may only tell about a secret: AUTH_DOMAIN, beside SECRET_KEY_BASE.
    if _names_a_credential(last_word) or (any(map(_names_a_credential, first_words)) and _is_random(value)):
        yield value
    if "://" in value and "@" in value:  # the password of a DATABASE_URL is also printed alone
        yield from (value[start:end] for start, end in shaped_secrets(value))


def _names_a_credential(word: str) -> bool:
    return word in _CREDENTIAL_WORDS or word.endswith(_CREDENTIAL_ENDINGS)


def _is_random(value: str) -> bool:
    return len(value) >= _SHORTEST_RANDOM and sum(map(str.isdigit, value)) >= 2 and not set(value) & set(" .:")


def _is_ordinary(value: str) -> bool:
    if len(value) < _SHORTEST or _is_a_path(value):
        return True
    is_one_word = value.isdigit() or (value.isalpha() and value[1:].islower())
    return is_one_word and len(value) < _SHORTEST_WORD


def _is_a_path(value: str) -> bool:
    """A key in base64 can start with a slash too."""
    top_folder = "/".join(os.path.expanduser(value).split("/")[:2])
    return value.startswith(("/", "~/")) and os.path.isdir(top_folder)


def _is_inside_a_word(text: str, start: int, end: int) -> bool:
    follows_an_escape = start >= 2 and text[start - 2] == "\\"
    return (text[max(0, start - 1) : start].isalnum() and not follows_an_escape) or text[end : end + 1].isalnum()
