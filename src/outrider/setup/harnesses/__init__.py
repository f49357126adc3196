"""Putting Outrider's skills and its MCP server into agent CLIs and editors, and taking them out again."""
