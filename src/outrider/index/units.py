"""A unit is the files of one package or namespace, which see each other's names."""


def unit_name(family: str, name: str) -> str:
    return f"/{family}/{name}"


def is_unit(target: str) -> bool:
    """A unit's name begins with a slash, unlike any path."""
    return target.startswith("/")
