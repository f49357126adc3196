"""Putting Outrider's skills and its MCP server into the agent CLIs, and taking them out again."""
