"""How lower packages, which print nothing, tell the user what they are doing."""

from collections.abc import Callable

Say = Callable[[str], None]
