"""Defaults that the Python calls and the commands share. Cheap to import."""

from typing import Final

DEFAULT_TRACED: Final = 100_000
"""Instructions that a trace shows, of all cores together."""
TRACED_FOR_LINES: Final = 20_000_000
"""Instructions whose lines are kept for the time by line, of all cores together."""
DEFAULT_CHECKS: Final = "full"
DEFAULT_TOLERANCE: Final = 0.05
"""The change in predicted time that a regression test ignores."""
DEFAULT_BUDGET: Final = 400
"""Tilings that `tune` times for one template."""


def package_version() -> str:
    from importlib.metadata import version  # slow to import, and seldom needed

    return version("aicore-emu")
