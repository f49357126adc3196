"""Whose program is at the other end of a connection. Every user of a machine can reach its loopback."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil

Address = tuple[str, int]

_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_MAPPED = "::ffff:"  # before an IPv4 address, on an IPv6 socket


def is_own_visitor(client: Address, server: Address) -> bool:
    """Root counts too: it can read the files anyway, and it relays the connections of WSL's host."""
    if _SOCKET_TABLES[0].exists():
        return socket_owner(client, server) in (os.getuid(), 0)
    return is_held_by_own_process(client, server)


def socket_owner(client: Address, server: Address) -> int | None:
    """By Linux's tables. They also show the sockets of processes that can't be inspected, such as an SSH session."""
    for table in filter(Path.exists, _SOCKET_TABLES):
        for row in table.read_text().splitlines()[1:]:
            _, local, remote, _, _, _, _, owner, _, inode, *_ = row.split()
            # A socket that its program has closed has no inode, and is listed as root's.
            if inode != "0" and _address(local) == client and _address(remote) == server:
                return int(owner)
    return None


def _address(listed: str) -> Address:
    """It is listed as hexadecimal words of 32 bits in the machine's byte order, and a port."""
    host, port = listed.split(":")
    packed = b"".join(int(host[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(host), 8))
    family = socket.AF_INET if len(packed) == 4 else socket.AF_INET6
    return socket.inet_ntop(family, packed).removeprefix(_MAPPED), int(port, 16)


def is_held_by_own_process(client: Address, server: Address) -> bool:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            connections = process.net_connections("tcp") if process.uids().real == os.getuid() else []
            if any((connection.laddr, connection.raddr) == (client, server) for connection in connections):
                return True
    return False
