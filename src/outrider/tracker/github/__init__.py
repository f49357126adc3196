"""GitHub, through the `gh` program: issues and pull requests."""
