"""Outrider goes ahead of you into a codebase. The Python interface is `outrider.api`."""
