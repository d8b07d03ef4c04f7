"""Defaults that the Python calls and the commands share. Cheap to import."""

from typing import Final

DEFAULT_CHECKS: Final = "basic"
