"""Answers that one run keeps, so that it never pays twice for the same question."""

import hashlib
from typing import NamedTuple

from outrider.base.repository import Repository
from outrider.base.state import reading, transaction


class SavedAnswers(NamedTuple):
    repository: Repository
    run: str

    def get(self, prompt: str) -> tuple[bytes, str] | None:
        """The answer as JSON, and who gave it."""
        with reading(self.repository) as db:
            row = db.execute("SELECT answer, agent FROM answers WHERE question = ?", (self._key(prompt),)).fetchone()
        return (row[0].encode(), row[1]) if row else None

    def put(self, prompt: str, answer: bytes, agent: str) -> None:
        with transaction(self.repository) as db:
            row = (self._key(prompt), self.run, agent, answer.decode())
            db.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", row)

    def forget(self) -> None:
        with transaction(self.repository) as db:
            db.execute("DELETE FROM answers WHERE run = ?", (self.run,))

    def _key(self, prompt: str) -> str:
        return hashlib.sha256(f"{self.run}\0{prompt}".encode(errors="replace")).hexdigest()
