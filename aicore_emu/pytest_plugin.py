"""The pytest plugin. Every suite on the machine loads it, so it imports nothing until used."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Callable

    from aicore_emu.testing.snapshot import Snapshot


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("aicore-emu").addoption(
        "--update-tilings", action="store_true", help="Write tiling snapshots anew."
    )


@pytest.fixture
def tiling_snapshot(request: pytest.FixtureRequest) -> Snapshot:
    """`tiling_snapshot(op, shapes, ...)` compares a sweep with the one saved beside the test."""
    from aicore_emu.testing.snapshot import Snapshot

    return Snapshot.of_test(request.node, update=request.config.getoption("--update-tilings"))


@pytest.fixture
def assert_sound() -> Callable[..., object]:
    """`assert_sound(op, shape=..., strategy=...)`: every element once, within UB, no faults."""
    from aicore_emu.testing import assert_sound

    return assert_sound
