"""Rounds of research and proven fixes on a sandbox branch."""
