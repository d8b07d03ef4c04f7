"""Who wrote what: each core's share, and the core and load behind a wrong element.

Both come from a launch's log of stores, so they hold for any kernel.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aicore_emu.errors import Crash
from aicore_emu.machine.kernels import CORES
from aicore_emu.operators.compare import Comparison
from aicore_emu.operators.definition import Case
from aicore_emu.operators.hooks import call_hook
from aicore_emu.runtime.execute import launchable
from aicore_emu.tensors import TensorSpec


def shares(case: Case[Any], writes: Mapping[str, np.ndarray] | None) -> dict[str, Any] | None:
    """Neighbouring cores with equal work, by the operator's own account or its largest output."""
    if case.operator.shares:
        unit, amounts = _declared_shares(case)
        return {"unit": unit, "tensor": None, "groups": _groups(amounts, None)}
    written = [name for name in case.outputs if writes and len(writes.get(name, ()))]
    if not writes or not written:
        return None
    name = max(written, key=lambda each: case.outputs[each].size)
    log = writes[name]
    if case.soc.split_cores and (per_block := len(CORES[launchable(case).cores])) > 1:
        log = log.copy()
        log["core"] //= per_block  # a cube core and its vector cores have one share
    cores = max(case.tiling.block_dim, int(log["core"].max()) + 1)
    nbytes = np.zeros(cores, np.int64)
    np.add.at(nbytes, log["core"], log["length"] * log["rows"])
    loads = np.zeros(cores, np.int64)
    np.maximum.at(loads, log["core"], log["load"] + 1)

    if row := _row_bytes(case.outputs[name], log, nbytes):
        unit, counts = "row", nbytes // row
    else:
        unit, counts = "element", nbytes * 8 // case.outputs[name].dtype.bits
    return {"unit": unit, "tensor": name, "groups": _groups(counts.tolist(), loads.tolist())}


def _declared_shares(case: Case[Any]) -> tuple[str, list[int]]:
    given = call_hook(case.operator, "shares", case, gives=tuple)
    try:
        unit, amounts = given
        return str(unit), [int(amount) for amount in amounts]
    except (TypeError, ValueError, OverflowError):
        raise Crash(
            f"shares of {case.operator.name} must return a unit and a number for each core, "
            f"not {given!r:.60}"
        ) from None


def _row_bytes(spec: TensorSpec, log: np.ndarray, nbytes: np.ndarray) -> int:
    """The bytes in a row if every core writes whole rows, or else 0."""
    if len(spec.shape) < 2:
        return 0
    row = spec.shape[-1] * spec.dtype.bits // 8
    rows, length = _merged(log)
    if not row or (log["stride"][rows > 1] % row).any():
        return 0
    # A core that writes whole rows begins as many rows as its bytes would fill.
    start, begun = log["start"], np.zeros_like(nbytes)
    np.add.at(begun, log["core"], rows * ((start + length - 1) // row - (start - 1) // row))
    return row if np.array_equal(begun * row, nbytes) else 0


def _groups(amounts: Sequence[int], loads: Sequence[int] | None) -> list[dict[str, Any]]:
    even = len(set(amounts) - {0}) == 1
    groups = []
    for amount, members in itertools.groupby(range(len(amounts)), amounts.__getitem__):
        cores = list(members)
        busy = "even" if even else "head" if amount == amounts[0] else "tail"
        groups.append(
            {
                "role": busy if amount else "idle",
                "first_core": cores[0],
                "last_core": cores[-1],
                "amount": int(amount),
                "loads": max(loads[core] for core in cores) if loads else None,
            }
        )
    return groups


def _merged(log: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many runs each store has and how long they are, taking runs that touch as one."""
    unbroken = log["stride"] == log["length"]
    return np.where(unbroken, 1, log["rows"]), log["length"] * np.where(unbroken, log["rows"], 1)


def _runs(log: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The core, load, start and length of each unbroken run of bytes."""
    rows, length = _merged(log)
    store = np.repeat(np.arange(len(log)), rows)
    within = np.arange(len(store)) - (np.cumsum(rows) - rows)[store]
    start = log["start"][store] + within * log["stride"][store]
    return log["core"][store], log["load"][store], start, length[store]


def locate(comparison: Comparison, log: np.ndarray) -> dict[str, Any]:
    """The wrong elements of one output, counted by the core and load that wrote them."""
    offsets = comparison.wrong * comparison.spec.dtype.bits // 8
    core, load, start, length = _runs(log)
    first, end = np.searchsorted(offsets, start), np.searchsorted(offsets, start + length)
    hit = np.flatnonzero(end > first)

    depth = np.zeros(len(offsets) + 1, np.int32)
    np.add.at(depth, first[hit], 1)
    np.add.at(depth, end[hit], -1)
    cores = []
    for each in np.unique(core[hit]):
        own = hit[core[hit] == each]
        count = int((end[own] - first[own]).sum())
        cores.append({"core": int(each), "count": count, "loads": np.unique(load[own]).tolist()})
    writer = hit[first[hit] == 0]
    return {
        "core": int(core[writer[-1]]) if writer.size else None,
        "load": int(load[writer[-1]]) if writer.size else None,
        "by_core": cores,
        "unwritten": int(np.count_nonzero(np.cumsum(depth[:-1], dtype=np.int32) == 0)),
    }
