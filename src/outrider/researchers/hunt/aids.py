"""What Outrider brings to a hunt that the project may lack: libraries to explore with, and a type checker."""

from typing import NamedTuple

from outrider.discover.ground import Ground
from outrider.researchers.hunt.leads.records import Complaint


class Aids(NamedTuple):
    advice: tuple[str, ...] = ()  # for a hunter's prompt: what it can explore with, and how
    preamble: str = ""  # shell lines that come before each command of a hunter's, and make that available
    complaints: tuple[Complaint, ...] = ()
    notes: tuple[str, ...] = ()  # for the user: what could not be had or run, and why


def aids_for(ground: Ground, internet: bool) -> Aids:
    """Without `internet` nothing is installed, and only what an earlier hunt has installed is used."""
    return Aids()
