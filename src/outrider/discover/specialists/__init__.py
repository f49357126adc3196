"""Specialists: agents that read the source through the lens of the repository's own domain."""
