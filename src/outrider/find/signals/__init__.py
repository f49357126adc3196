"""The ranking's signals. Each gives a number, mostly from 0 to 1, to the candidates that it speaks for."""

from outrider.find.signals import history, kind, meaning, mentioned, names, neighbours, text
from outrider.find.signals.table import SIGNALS

__all__ = ["SIGNALS", "history", "kind", "meaning", "mentioned", "names", "neighbours", "text"]
