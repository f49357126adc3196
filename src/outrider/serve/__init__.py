"""Outrider where its users work: an MCP server and a dashboard."""
