"""The parts of the stage that holds a change to the project's linters, formatters and type checkers."""
