"""The dashboard. Python gathers documents of plain data; the scripts in `static/` make the page of them, as text."""
