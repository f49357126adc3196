"""How the logins in a fleet's list reach its workers, though no database ever holds a usable one.

Each slot makes a key pair when it starts, and keeps the private key in its memory alone. The coordinator seals the
logins to each slot's public key, so what lies in the database is of no use to anyone once that process has ended.
"""

import threading
import time
from collections.abc import Iterable

import msgspec
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from msgspec.structs import replace

from outrider.base.remotes import Login
from outrider.fleet.board import Board, SlotNotice
from outrider.fleet.listing import Source

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_POLL_SECONDS = 0.1


def for_a_task(source: Source) -> Source:
    """A task lies in the database, so it says only that there is a login."""
    return replace(source, login=None, is_login_sealed=source.login is not None)


class LoginSender:
    """The coordinator's side."""

    def __init__(self, board: Board, fleet: str, sources: Iterable[Source]) -> None:
        self._board, self._fleet = board, fleet
        self._logins = {source.key: source.login for source in sources if source.login}
        self._served: set[str] = set()  # public keys

    def send_to(self, slots: Iterable[SlotNotice]) -> None:
        """These are all the slots that are alive. What was sealed for any other is removed."""
        public_keys = {slot.public_key for slot in slots if slot.public_key}
        if self._logins and public_keys != self._served:
            envelopes = {key: self._sealed_to(key) for key in public_keys - self._served}
            self._board.post_envelopes(self._fleet, envelopes, keep=public_keys & self._served)
            self._served = public_keys

    def _sealed_to(self, public_key: str) -> bytes:
        recipient = X25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        return _SUITE.encrypt(msgspec.json.encode(self._logins), recipient, info=self._fleet.encode())


class LoginReceiver:
    """A slot's side."""

    def __init__(self, board: Board) -> None:
        self._board, self._private_key = board, X25519PrivateKey.generate()
        self.public_key = self._private_key.public_key().public_bytes_raw().hex()

    def with_login(self, source: Source, fleet: str, seconds: float, halt: threading.Event) -> Source:
        """A new slot waits for the coordinator to see it. If that is away, this machine's own credentials are tried."""
        deadline = time.monotonic() + seconds
        while source.is_login_sealed:
            if envelope := self._board.patiently(lambda: self._board.envelope(fleet, self.public_key), halt):
                opened = _SUITE.decrypt(envelope, self._private_key, info=fleet.encode())
                return replace(source, login=msgspec.json.decode(opened, type=dict[str, Login]).get(source.key))
            if time.monotonic() > deadline or halt.wait(_POLL_SECONDS):
                break
        return source
