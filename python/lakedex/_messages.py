"""What lakedex tells of its work. The logger is silent until the program sets logging up."""

import logging
import sys
import warnings
from collections.abc import Iterable
from types import FrameType

LOG = logging.getLogger("lakedex")
LOG.addHandler(logging.NullHandler())


def warn(messages: Iterable[str]) -> None:
    """Logs each, and issues it as a warning at the line of the program that called lakedex."""
    for message in messages:
        LOG.warning("%s", message)
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "lakedex":
            frame, level = frame.f_back, level + 1
        warnings.warn(message, stacklevel=level)
