"""The database that DBOS keeps its queues and checkpoints in: a SQLite file, or PostgreSQL."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from outrider.base.confinement import DATABASE_VARIABLE
from outrider.base.errors import UsageError
from outrider.base.state import remedy_for
from outrider.base.text import shorten

VERSION = version("outrider")  # a task goes only to a worker of the same one

# A connection whose other end has vanished must fail, and not hang.
_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "10", "keepalives_interval": "3", "tcp_user_timeout": "20000"}


class Database:
    def __init__(self, url: str) -> None:
        self.url, parsed = url, sa.make_url(url)
        self.file = Path(parsed.database or "") if parsed.drivername == "sqlite" else None
        if self.file:
            self.name = str(self.file)
            self.engine = sa.create_engine(parsed, connect_args={"timeout": 30})
        else:
            self.name = f"PostgreSQL at {parsed.host or 'localhost'}:{parsed.port or 5432}/{parsed.database}"
            self.engine = sa.create_engine(parsed, pool_size=2, pool_pre_ping=True, hide_parameters=True)
            sa.event.listen(self.engine, "connect", _limit_idle_transactions)

    @classmethod
    def at(cls, file: Path) -> "Database":
        return cls(sa.URL.create("sqlite", database=str(file)).render_as_string())

    @classmethod
    def configured(cls) -> "Database | None":
        """No message repeats what was typed, since that holds a password."""
        if not (typed := os.environ.get(DATABASE_VARIABLE, "").strip()):
            return None
        try:
            url = sa.make_url(typed) if re.match(r"(?i)postgres(ql)?(\+psycopg)?://", typed) else None
        except (ArgumentError, ValueError):
            url = None
        if not url or not url.database or "@" in f"{url.host}{url.database}":
            raise UsageError(
                f"{DATABASE_VARIABLE} must be like postgresql://USER:PASSWORD@HOST/DATABASE, with %40 for an @ in "
                "the password: correct it, or unset it to use SQLite."
            )
        url = url.set(drivername="postgresql+psycopg", password=url.password or os.environ.get("PGPASSWORD"))
        return cls(url.update_query_dict({**_TIMEOUTS, **url.query}).render_as_string(hide_password=False))

    def trouble(self, error: Exception) -> str:
        said = str(getattr(error, "orig", None) or error).partition("\n")[0].rpartition("failed: ")[2]
        return f"{self.name} can't be used ({shorten(said.removeprefix('FATAL:'), 200)})"

    @contextmanager
    def required(self) -> Iterator[None]:
        """At the start, a database that is out of reach is more likely a mistake than an outage."""
        try:
            yield
        except SQLAlchemyError as error:
            cure = remedy_for(getattr(error, "orig", error), "remove that file")
            cure = cure if self.file else f"check the server and {DATABASE_VARIABLE}"
            raise UsageError(f"{self.trouble(error)}: {cure}.") from None

    def launch(
        self, executor: str = "local", schema: str = "dbos", queues: Sequence[str] = (), threads: int = 0
    ) -> None:
        """It resumes the workflows that this executor had under way. With `queues`, it takes work only from those."""
        config: DBOSConfig = {
            "name": "outrider",
            "system_database_url": self.url,
            "dbos_system_schema": schema,
            "application_version": VERSION,
            "executor_id": executor,
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            "max_executor_threads": threads or None,
            "log_level": "CRITICAL",
        }
        DBOS(config=config if self.file else config | {"system_database_engine": self.engine})
        if queues:
            DBOS.listen_queues(queues)
        DBOS.launch()


def require_database() -> None:
    if database := Database.configured():
        with database.required(), database.engine.connect():
            pass
        database.engine.dispose()


def _limit_idle_transactions(connection: Any, _: object) -> None:
    """A process that is frozen in a transaction would keep its locks."""
    connection.execute("SET idle_in_transaction_session_timeout = '10s'")
    connection.commit()
