"""A short name for a value, which changes when the value does."""

import hashlib


def digest(value: object) -> str:
    """Of what has a steady `repr`: no set, and no object that shows its address."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
