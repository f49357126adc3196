"""What a signal does to a command that runs for long."""

import signal
import threading


def interruptible() -> None:
    """Being told to end, or losing the terminal, then unwinds as Ctrl-C does."""
    for signals in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signals) != signal.SIG_IGN:  # as under nohup
            signal.signal(signals, signal.default_int_handler)


def halt_on_signals(halt: threading.Event, twice_kills: bool = False) -> list[int]:
    """For work that winds itself up. Gives the list that the signals are added to."""
    received: list[int] = []

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        halt.set()
        if twice_kills:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    for signals in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signals) != signal.SIG_IGN:  # as under nohup
            signal.signal(signals, on_signal)
    return received
