"""The MCP server. Its tools call the same functions as the command line."""
