"""What a case did, as facts that another case may share, and as numbers that can be steered."""

import hashlib
import math
import os
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from aicore_emu.coverage import Branch, Recording
from aicore_emu.operators.definition import Case
from aicore_emu.operators.stored import store_tiling
from aicore_emu.runtime.budget import budgets
from aicore_emu.runtime.execute import Result

BLOCK_BYTES = 32
_LIMITS = (255, 4095, 65535, 2**31 - 1, 2**32 - 1)
"""The most that the fields of instructions, and the usual integers, can hold."""
_NEIGHBOURS = 3
Fact = tuple[Any, ...]


def digest(value: object) -> int:
    """The same in every process, unlike `hash`."""
    return zlib.crc32(repr(value).encode())


@lru_cache(maxsize=1 << 16)
def place_digest(branch: Branch) -> int:
    return int.from_bytes(hashlib.blake2b(repr(branch).encode(), digest_size=7).digest())


@lru_cache(maxsize=1 << 16)
def branch_digest(branch: Branch) -> int:
    """Without its folder, so that a search is the same in every checkout."""
    return place_digest(branch._replace(file=os.path.basename(branch.file)))


def _few(count: int) -> int:
    return max(-1, min(count, 3))


def _length(size: int, block: int) -> Fact:
    """The sorts of length that a copy or a vector instruction treats differently."""
    if size <= 1:
        return (max(size, -1),)
    return size < block, size == block, size % block == 0, sum(size > limit for limit in _LIMITS)


def block_of(case: Case[Any]) -> int:
    first = next(iter({**case.inputs, **case.outputs}.values()))
    return 8 * BLOCK_BYTES // first.dtype.bits


def tiling_fields(case: Case[Any]) -> dict[str, int]:
    """With those that are zero."""
    stored = store_tiling(case.tiling)["fields"]
    struct: type = type(case.tiling.data)
    names = _scalar_names(struct)
    fields = {name: value for name in names if type(value := stored.get(name, 0)) is int}
    return fields | {"block_dim": case.tiling.block_dim}


@lru_cache(maxsize=256)
def _scalar_names(struct: Any) -> list[str]:
    return [leaf.name for leaf in struct.layout.leaves() if not leaf.shape]


def differences(seen: Recording) -> dict[str, int]:
    """Where one of these is 0, the tiling is about to decide otherwise."""
    found = {f"#{branch_digest(b)}": left - right for b, (left, right) in seen.comparisons.items()}
    return dict(sorted(found.items()))


def use_of_cores(case: Case[Any]) -> Fact:
    used, cores = case.tiling.block_dim, case.soc.cores
    return used == 1, used < cores, used > cores


def tiling_facts(case: Case[Any], fields: Mapping[str, int], block: int) -> Iterator[Fact]:
    specs = {**case.inputs, **case.outputs}
    dtypes = tuple(spec.dtype.name for spec in specs.values())
    first = next(iter(specs.values()))
    yield "cores", use_of_cores(case), dtypes[0]
    yield "tensors", tuple(specs), dtypes, all(dim % block == 0 for dim in first.shape[-1:])
    yield "rank", len(first.shape)
    yield "size", _length(first.size, block)
    for name, value in vars(case.params).items():
        if isinstance(value, (bool, str)):
            yield "option", name, value
        elif isinstance(value, int):
            yield "option", name, _few(value)
        elif isinstance(value, float):  # it may change the values, and nothing else
            yield "option", name, value > 0, math.frexp(value)[1]
    values = list(fields.values())
    for at, (name, value) in enumerate(fields.items()):
        yield "field", name, _length(value, block)[:3], value > _LIMITS[-2]
        for back, earlier in enumerate(values[max(0, at - _NEIGHBOURS) : at]):
            if value == earlier > block:
                yield "as long as", name, back


def stores(result: Result) -> dict[str, int]:
    """Of the largest output, in elements. A kernel works out tails that its tiling lacks."""
    outputs = result.case.outputs
    name = max(outputs, key=lambda each: outputs[each].nbytes)
    log = result.launch.writes.get(name)
    if log is None or not len(log):
        return {}
    lengths = log["length"] * 8 // outputs[name].dtype.bits
    turns = np.bincount(log["core"])
    shares = np.bincount(log["core"], lengths * log["rows"])[turns > 0]
    found = {"length": lengths, "rows": log["rows"], "stores": turns[turns > 0], "share": shares}
    ends = {f"least {what}": int(values.min()) for what, values in found.items()}
    ends |= {f"most {what}": int(values.max()) for what, values in found.items()}
    return ends | {"idle cores": max(0, result.tiling.block_dim - len(shares))}


def launch_facts(result: Result, stored: Mapping[str, int], block: int) -> Iterator[Fact]:
    yield from (("warning", fault.kind.value) for fault in result.faults)
    if not stored or result.launch.cut_short:
        return
    least, most = (_length(stored[f"{end} length"], block) for end in ("least", "most"))
    turns = _few(stored["least stores"]), _few(stored["most stores"])
    rows = _length(stored["most rows"], 1)
    cores = use_of_cores(result.case)[:2]
    yield "copies", least, most[2:], stored["least length"] == stored["most length"]
    yield "rows", rows, _few(stored["least rows"]), most[:3]
    yield "loops", turns, cores, stored["least share"] == stored["most share"]
    yield "tail", turns[1] > 1, cores[0], least[:3]
    yield "idle", _few(stored["idle cores"])
    last = next(iter({**result.case.inputs, **result.case.outputs}.values())).shape[-1:]
    for budget in budgets(result.soc, result.launch.allocations[:1]):
        room = max(0, budget["capacity"] - budget["used"])
        sort = _length(last[0], block)[:3] if last else ()
        yield "room", budget["memory"], room.bit_length() // 3, sort, rows[0] == 1, turns[1] > 1
