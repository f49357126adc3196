"""Paths in a repository, as git writes them."""


def folders_above(path: str) -> list[str]:
    """Nearest first. The root is "", and has none above it."""
    steps = path.split("/")
    return ["/".join(steps[:count]) for count in reversed(range(len(steps)))] if path else []
