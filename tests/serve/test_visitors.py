"""The dashboard answers only its own user."""

import os
import socket

import pytest

from outrider.serve.dashboard.visitors import is_held_by_own_process, is_own_visitor


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()


@pytest.mark.parametrize("is_own", [is_own_visitor, is_held_by_own_process])
def test_a_connection_counts_only_while_its_program_holds_it(server, is_own):
    with socket.create_connection(server) as connection:
        client = connection.getsockname()
        assert is_own(client, server)
        assert not is_own(client, ("127.0.0.1", 1))
    assert not is_own(client, server)


@pytest.mark.skipif(not os.path.exists("/proc/net/tcp6"), reason="needs Linux with IPv6")
def test_a_program_that_uses_an_ipv6_socket(server):
    with socket.socket(socket.AF_INET6) as connection:
        connection.connect((f"::ffff:{server[0]}", server[1]))
        assert is_own_visitor(("127.0.0.1", connection.getsockname()[1]), server)
