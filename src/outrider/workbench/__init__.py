"""A prepared, confined tree in which a project's commands and tests run."""
