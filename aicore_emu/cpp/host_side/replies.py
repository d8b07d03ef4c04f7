"""From the bytes of a tiling's reply to a `Tiling`, with what a trial call shows about it.

In a trial, memory that nothing has written holds `UNSET_BYTE` and not 0: new locals, new objects,
the tiling's buffer and its workspace sizes. So a byte that is 0 in the one reply and `UNSET_BYTE`
in the other was never set.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.tiling import Field, Layout
from aicore_emu.tiling.library import LIBRARY

UNSET_BYTE = 0xA5
HEAD = struct.Struct("2q")
"""Of every reply: the status, and the input whose values were missed."""
_LAUNCH = struct.Struct("2qQqQqQq")
_UNSET_WORD = int.from_bytes(bytes([UNSET_BYTE]) * 8)
_MOST_NAMES = 8


class TilingReply(NamedTuple):
    status: int
    input_without_values: int
    struct_note: int
    block_dim: int
    tiling_key: int
    schedule_mode: int
    workspace: int
    workspace_count: int
    data: bytes

    @classmethod
    def of(cls, reply: bytes) -> "TilingReply":
        return cls._make((*_LAUNCH.unpack_from(reply), reply[_LAUNCH.size :]))


def warning(message: str, repair: str) -> Fault:
    return Fault(
        kind=FaultKind.HOST_ERROR, severity=Severity.WARNING, message=message, repair=repair
    )


NO_WORKSPACE_SIZE = warning(
    "the tiling never sets its workspace size, which is taken as 0",
    "write the size to context->GetWorkspaceSizes(1)[0]",
)


def changed_bits(reply: bytes, trial: bytes) -> int | None:
    """As one number, if the trial differs only where `reply` has bytes that were never set."""
    if len(reply) != len(trial):
        return None
    plain = int.from_bytes(reply, "little")
    changed = plain ^ int.from_bytes(trial, "little")
    whole_bytes = _whole_bytes(changed, len(reply))
    return None if whole_bytes is None or plain & whole_bytes else changed


@lru_cache(maxsize=256)
def _whole_bytes(changed: int, length: int) -> int | None:
    flipped = changed.to_bytes(length, "little")
    if flipped.translate(None, bytes([0, UNSET_BYTE])):
        return None
    return int.from_bytes(flipped.replace(bytes([UNSET_BYTE]), b"\xff"), "little")


def unset_warnings(layout: Layout, changed: int, workspace_count: int) -> tuple[Fault, ...]:
    flipped = TilingReply.of(changed.to_bytes(_LAUNCH.size + layout.size, "little"))
    found = [NO_WORKSPACE_SIZE] if flipped.workspace == _UNSET_WORD or not workspace_count else []
    if names := list(_unset_fields(layout, flipped.data, 0)):
        given = "0" if layout.style == "macro" else "0 here, and whatever memory held on a chip"
        message = (
            f"the tiling never sets {_listed(names)} of {layout.name}; the kernel gets {given}"
        )
        found.append(warning(message, "set each field, or remove it from the struct"))
    return tuple(found)


def _unset_fields(layout: Layout, flipped: bytes, base: int) -> Iterator[str]:
    """An array, or a struct of the library, counts as set once a part of it is."""
    for field in layout.fields:
        start = base + field.offset
        if _is_own_struct(field):
            assert isinstance(field.type, Layout)
            yield from (f"{field.name}.{n}" for n in _unset_fields(field.type, flipped, start))
        elif field.size and 0 not in flipped[start : start + field.size]:
            yield field.name


def _is_own_struct(field: Field) -> bool:
    return isinstance(field.type, Layout) and not field.shape and field.type.name not in LIBRARY


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def first_difference(layout: Layout, reply: bytes, other: bytes) -> str:
    """As in `block_dim is 8 and then 9`."""
    first, second = TilingReply.of(reply), TilingReply.of(other)
    names = ("status", "block_dim", "tiling_key", "schedule_mode", "workspace")
    pairs = [(name, getattr(first, name), getattr(second, name)) for name in names]
    pairs.append(("the size of the data", len(first.data), len(second.data)))
    pairs += ((f.name, f.read(first.data), f.read(second.data)) for f in layout.leaves())
    for name, before, after in pairs:
        if repr(before) != repr(after):
            return f"{name} is {before!s:.60} and then {after!s:.60}"
    return "bytes outside the fields differ"


def use_of_unset_memory(layout: Layout, reply: bytes, trial: bytes | Fault) -> Fault:
    """`trial` is the other reply, or the crash that came in its place."""
    crashed = isinstance(trial, Fault)
    effect = trial.message if isinstance(trial, Fault) else first_difference(layout, reply, trial)
    found = warning(
        "the tiling depends on a variable or a field that it has not set; with 0 there and then "
        f"with other bytes, {'it crashes: ' if crashed else ''}{effect}",
        "give the variable a value before it is read",
    )
    return replace(found, site=trial.site) if isinstance(trial, Fault) else found


def leftovers(layout: Layout, reply: bytes, after_others: bytes) -> Fault:
    return warning(
        "the tiling depends on earlier calls, through a static or a global variable; as a first "
        f"call and then after other cases, {first_difference(layout, reply, after_others)}",
        "make the variable a local one",
    )
