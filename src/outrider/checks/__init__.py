"""Detecting, running and reading a project's own checks."""
