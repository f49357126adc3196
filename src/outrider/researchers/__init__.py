"""The built-in researchers. Each is a file or folder that defines `RESEARCHER`, with a row in `table.py`."""
