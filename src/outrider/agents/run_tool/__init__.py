"""The tool with which an agent has Outrider run a command, during one call.

`service.py` listens on a socket, `session.py` answers each connection, and `client.py` is the agent's end.
"""
