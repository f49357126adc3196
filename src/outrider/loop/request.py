"""What was asked of a run, until the run has a record. It can say `--unconfined`, so it lies in the state folder."""

from pathlib import Path

import msgspec

from outrider.base.carrying import OLD_REQUEST, OLD_REQUEST_GRANT
from outrider.base.errors import UsageError, unwritable
from outrider.base.files import replace_file
from outrider.base.grants import Grants
from outrider.base.identity import make_private_folder, private_folder
from outrider.base.repository import Repository
from outrider.base.state import transaction
from outrider.loop.records import Options


class StartRequest:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        # A copy of a checkout shares its folder, but not its runs.
        self._file = private_folder(repository.primary) / f"starting-{repository.loop_folder.name}.json"
        self._file_of_release_0_1 = repository.own(*OLD_REQUEST)

    def keep(self, options: Options) -> None:
        make_private_folder(self._repository.primary)
        try:
            replace_file(self._file, msgspec.json.encode(options).decode())
        except OSError as error:
            raise unwritable(self._file, error, "set OUTRIDER_HOME to another folder") from None

    def pending(self) -> Options | None:
        if self._file.exists():
            return _read(self._file)
        if not self._file_of_release_0_1.exists():
            return None
        with transaction(self._repository):  # opening the state carries that release's rights over
            is_the_users = OLD_REQUEST_GRANT in Grants(self._repository)
        return _read(self._file_of_release_0_1) if is_the_users else None

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)
        self._file_of_release_0_1.unlink(missing_ok=True)
        Grants(self._repository).withdraw(OLD_REQUEST_GRANT)


def _read(file: Path) -> Options:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Options)
    except msgspec.DecodeError as error:
        raise UsageError(f"{file} can't be read ({error}): start the run again.") from None
