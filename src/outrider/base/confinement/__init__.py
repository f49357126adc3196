"""Confinement: whatever runs a model or a repository's code sees an allow-list of files and of variables.

A `Profile` says what one program may reach beside the system and the toolchains. Bubblewrap or Seatbelt enforces it.
"""

from outrider.base.confinement.canary import require_confinement, why_unavailable
from outrider.base.confinement.launching import confined
from outrider.base.confinement.profile import Allowance, Profile
from outrider.base.confinement.variables import DATABASE_LOGIN, DATABASE_VARIABLE, LIST_VARIABLE

__all__ = [
    "DATABASE_LOGIN",
    "DATABASE_VARIABLE",
    "LIST_VARIABLE",
    "Allowance",
    "Profile",
    "confined",
    "require_confinement",
    "why_unavailable",
]
