"""A PostgreSQL and a git server on loopback, for a fleet."""

import base64
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from loopback import Server

POSTGRES = os.environ.get("OUTRIDER_TEST_POSTGRES")  # the folder of its programs
DATABASE_PASSWORD, GIT_PASSWORD = "pg-s3cret", "git-s3cret"


class Postgres:
    def __init__(self, *settings):
        self._user = {"user": "nobody", "cwd": "/"} if os.getuid() == 0 else {}  # it refuses to run as root
        self.folder, self._settings = Path(tempfile.mkdtemp(prefix="outrider-postgres-", dir="/tmp")), settings
        (self.folder / "password").write_text(DATABASE_PASSWORD)
        if self._user:
            shutil.chown(self.folder, "nobody")
        options = ("--no-sync", "-U", "fleet", "-A", "scram-sha-256", "-E", "UTF8", f"--pwfile={self.folder}/password")
        subprocess.run(
            [f"{POSTGRES}/initdb", *options, self.folder / "data"], check=True, capture_output=True, **self._user
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://fleet:{DATABASE_PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.start()

    def start(self):
        settings = (f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *self._settings)
        command = [f"{POSTGRES}/postgres", "-D", self.folder / "data", *(f"--{each}" for each in settings)]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True, **self._user)
        while True:
            try:
                return self.ask("SELECT 1")
            except psycopg.OperationalError:
                assert self.process.poll() is None, "PostgreSQL did not start"
                time.sleep(0.05)

    def crash(self):
        """With no checkpoint, and no word to its clients."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def ask(self, query):
        with psycopg.connect(self.url) as connection:
            return connection.execute(query).fetchall()

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


class GitServer(Server):
    """Git's own HTTP backend, behind a password. A repository named `hangs` never answers."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def address(self, name, password=GIT_PASSWORD):
        return f"http://{f'bot:{password}@' * bool(password)}127.0.0.1:{self.port}/acme/{name}.git"

    def add(self, name, repo):
        repo.git("clone", "-q", "--bare", ".", str(self.folder / f"acme/{name}.git"))
        return self.address(name)

    def respond(self, method, path, headers, body):
        login = base64.b64decode(headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login not in (f"bot:{GIT_PASSWORD}", f"{GIT_PASSWORD}:"):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, ""
        if "/hangs.git" in path:
            self.closing.wait()
        place, _, query = path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "REQUEST_METHOD": method,
            "PATH_INFO": place,
            "QUERY_STRING": query,
            "REMOTE_USER": "bot",
        }
        done = subprocess.run(["git", "http-backend"], input=body, capture_output=True, env=os.environ | variables)
        head, _, answer = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(fields.pop("Status", "200")[:3]), fields, answer
