"""What differs between Python, JavaScript, Go and the rest. Each has one file here, and a row in `table.py`."""
