"""Python raises Ctrl-C between any two steps. These keep steps together that must not be parted."""

import signal
import threading
from collections.abc import Callable
from types import FrameType


def run_to_the_end(steps: Callable[[], None]) -> None:
    """Runs the steps once more if they are interrupted, so doing them twice must do no harm."""
    try:
        steps()
    except (KeyboardInterrupt, SystemExit):
        steps()
        raise


def run_before_ctrl_c(steps: Callable[[], None]) -> None:
    """Puts off Ctrl-C until the steps are done. It is for short ones that cannot be repeated."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        steps()
        return
    pressed_in: list[FrameType | None] = []
    try:
        signal.signal(signal.SIGINT, lambda _, frame: pressed_in.append(frame))
        steps()
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed_in:
            handler(signal.SIGINT, pressed_in[0])
