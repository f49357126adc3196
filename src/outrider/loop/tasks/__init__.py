"""Tasks: all work that asks an agent or runs the project's code. None of them writes the tracker or a branch."""
