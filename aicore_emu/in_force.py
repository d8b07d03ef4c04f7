"""What a `with` block has switched on for the process. Asking loads none of its code."""

from typing import Any

recordings: list[Any] = []
"""The `coverage.Recording` that is under way, if there is one."""
