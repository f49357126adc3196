"""Scanning in a second process. Asking for every file's times takes as long as a query, and no thread can share it."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from outrider.base.errors import OutriderError
from outrider.base.git import WorkTree
from outrider.index.scan import Listing, Scan


class Scanner:
    """It forks, so make it before any thread. Its process ends with this one. It is for one scan at a time."""

    def __init__(self, folder: Path) -> None:
        (asked, self._ask), (answers, answer) = os.pipe(), os.pipe()
        self._process = os.fork()
        if not self._process:
            try:
                for descriptor in {0, 1, self._ask, answers} - {asked, answer}:  # with no standard input, a pipe is 0
                    os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
                _serve(folder, asked, answer)
            finally:
                os._exit(0)
        os.close(asked)
        os.close(answer)
        self._answers, self._owed, self._taken = open(answers, "rb"), 0, list[Any]()  # noqa: SIM115

    def close(self) -> None:
        """After a last scan. Where nothing reaps orphans, as in many containers, each query would leave one."""
        self._answers.close()
        with suppress(ChildProcessError):  # the caller's parent may have set SIGCHLD to be ignored
            os.waitpid(self._process, 0)

    def scan(self, is_last: bool = False) -> "Scanner":
        """Starts one."""
        self._take(0)
        with suppress(BrokenPipeError):  # it shows when the answer is read
            os.write(self._ask, b"?")
        if is_last:
            os.close(self._ask)
        self._owed, self._taken = 2, []
        return self

    @property
    def tree(self) -> WorkTree:
        return WorkTree(*self._answer(0))

    def listing(self) -> Listing:
        return Listing(*self._answer(1))

    def _answer(self, number: int) -> Any:
        self._take(1 - number)
        if isinstance(answer := self._taken[number], Exception):
            raise answer
        return answer

    def _take(self, leaving: int) -> None:
        while self._owed > leaving:
            try:
                self._taken.append(pickle.load(self._answers))
            except (EOFError, pickle.UnpicklingError):
                raise OutriderError("The process that lists the files was ended: start Outrider again.") from None
            self._owed -= 1


def _serve(folder: Path, asked: int, answer: int) -> None:
    with open(answer, "wb") as answers:

        def send(message: object) -> None:
            pickle.dump(message, answers)
            answers.flush()

        while os.read(asked, 1):
            owed = 2
            try:
                send((scan := Scan(folder)).tree)
                owed = 1
                send(scan.listing())
            except Exception as error:
                for _ in range(owed):
                    send(error)
