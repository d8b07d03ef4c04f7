"""The built host side of a folder, and the calls into it."""

import ctypes
import json
import os
import re
import threading
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn, Self

from aicore_emu import chips
from aicore_emu.chips import Chip, Family
from aicore_emu.cpp.diagnostics import demangled
from aicore_emu.cpp.host import crash_fault
from aicore_emu.cpp.host_side import layouts, replies
from aicore_emu.cpp.host_side.building import Builder, Unit
from aicore_emu.cpp.host_side.calls import HostCall, HostTensor
from aicore_emu.cpp.host_side.definitions import OpDefinition, TensorDefinition
from aicore_emu.cpp.host_side.headers import DTYPE_NAMES
from aicore_emu.cpp.host_side.loading import LoadedHost, UndefinedSymbol
from aicore_emu.cpp.host_side.platform import Platform, packed_platform
from aicore_emu.cpp.host_side.reading import read_definition
from aicore_emu.cpp.host_side.replies import HEAD, UNSET_BYTE, TilingReply
from aicore_emu.cpp.host_side.requests import Action, Requests
from aicore_emu.cpp.source import stamp_of
from aicore_emu.cpp.toolchain import find_toolchain
from aicore_emu.errors import Crash, EmulatorError, Fault, suggest
from aicore_emu.files.checkouts import in_fresh_copies
from aicore_emu.in_force import recordings
from aicore_emu.tiling import Layout, Tiling, TilingData

SECONDS_LIMIT = 2.0
"""Of CPU time for one call. Real tilings take microseconds, and a search some milliseconds."""

_DEEDS = {
    Action.DESCRIBE: "the registration",
    Action.INFER_SHAPES: "InferShape",
    Action.INFER_DTYPES: "InferDataType",
    Action.TILE: "the tiling",
}
_FAMILY_CHIPS = {Family.A2: "Ascend910B1", Family.P310: "Ascend310P3", Family.A950: "Ascend950"}
_RESTORE_GLOBALS = array("q", [Action.RESTORE_GLOBALS]).tobytes()
_NEVER_SET = -1
_NO_KEY = 2**64 - 1
_MOST_LOG_LINES = 4


class HostSide:
    """Each object has its own copy of the code's globals, and so its own registries."""

    definitions: Mapping[str, OpDefinition]
    """By op type."""
    structs: Mapping[str, Layout]
    """Those of the TilingData macros, by the key of their `REGISTER_TILING_DATA_CLASS`."""
    files: frozenset[str]
    """The user's files that went into the build."""

    @classmethod
    def build(
        cls,
        sources: Sequence[str | Path],
        include: Sequence[str | Path] = (),
        defines: Mapping[str, str] | None = None,
        family: Family = Family.A2,
        spare_sources: Sequence[str | Path] = (),
    ) -> Self:
        """One of `spare_sources` is built only once the others turn out to need it."""
        if not sources:
            raise EmulatorError("a host side needs at least one source file")
        folders = _absolute(include)
        builder = Builder(find_toolchain(), folders, defines or {})
        units = builder.compile_all(_absolute(sources))
        return cls(builder, units, _absolute(spare_sources), chips.soc(_FAMILY_CHIPS[family]))

    def __init__(self, builder: Builder, units: list[Unit], spare: list[str], soc: Chip) -> None:
        self._builder, self._units, self._soc = builder, units, soc
        self._spare = [file for file in spare if all(file != unit.source for unit in units)]
        self._lock = threading.RLock()
        self._load()

    @cached_property
    def _counted(self) -> Self:
        """A second build, which answers while coverage is recorded."""
        if self._builder.is_counted:
            return self
        builder = self._builder.counted()
        units = builder.compile_all([unit.source for unit in self._units])
        return type(self)(builder, units, self._spare, self._soc)

    def is_current(self) -> bool:
        """Whether its files are as they were."""
        return all(stamp_of(path) == was for path, was in self._stamps.items())

    def infer_shapes(
        self, op_type: str, call: HostCall, soc: Chip | None = None
    ) -> tuple[tuple[tuple[int, ...], ...], ...] | None:
        """For each output, the shape of each instance. None where there is no InferShape."""
        if not self._definition(op_type).infers_shapes:
            return None
        side = self._counted if recordings else self
        words = side._infer(Action.INFER_SHAPES, op_type, call, soc)
        outputs = []
        for instances in call.outputs:  # as loops, which take half the time of generators
            shapes: tuple[tuple[int, ...], ...] = ()
            for _ in instances:
                shapes += (tuple(islice(words, next(words))),)
            outputs.append(shapes)
        return tuple(outputs)

    def infer_dtypes(
        self, op_type: str, call: HostCall, soc: Chip | None = None
    ) -> tuple[tuple[str, ...], ...] | None:
        """For each output, the dtype of each instance. None where there is no InferDataType."""
        if not self._definition(op_type).infers_dtypes:
            return None
        words = self._infer(Action.INFER_DTYPES, op_type, call, soc)
        names = (DTYPE_NAMES.get(word, "DT_UNDEFINED") for word in words)
        return tuple(tuple(islice(names, len(instances))) for instances in call.outputs)

    def tile(self, op_type: str, soc: Chip, call: HostCall) -> Tiling:
        """A refusal has the host's log, and a `Crash` its line."""
        if recordings and self._counted is not self:
            return self._counted.tile(op_type, soc, call)
        if not self._definition(op_type).has_tiling:
            raise EmulatorError(f"the host code registers no tiling function for {op_type}")
        request, platform = self._requests[op_type].pack(Action.TILE, call), packed_platform(soc)
        with self._lock:
            after_others = self._call_and_start_afresh(request, platform)
            whole = self._call(Action.TILE, op_type, call, request, platform)
            reply = TilingReply.of(whole)
            struct = self._struct(op_type, reply)
            if reply.block_dim < 1 or reply.tiling_key == _NO_KEY:
                self._refuse_launch(op_type, call, reply)
            warnings = self._try_again(op_type, request, platform, whole, reply, struct)
            if after_others not in (None, whole):
                warnings += (replies.leftovers(struct.layout, whole, after_others),)
        try:
            return Tiling(
                struct.from_bytes(reply.data),
                block_dim=reply.block_dim,
                tiling_key=reply.tiling_key,
                workspace=reply.workspace,
                schedule_mode=reply.schedule_mode,
                warnings=warnings,
            )
        except EmulatorError as error:
            raise Crash(f"the tiling of {op_type} cannot be launched: {error}") from None

    def _load(self) -> None:
        self.files = frozenset(file for unit in self._units for file in unit.files)
        self._stamps = {file: stamp_of(file) for file in self.files}
        try:
            self._host = LoadedHost(self._builder.link(self._units), find_toolchain())
        except UndefinedSymbol as error:
            return self._add_spare_for(error)
        self._counters: Any = None
        request = array("q", [Action.DESCRIBE]).tobytes()
        reply = self._call(Action.DESCRIBE, "", None, request, packed_platform(self._soc))
        if self._builder.is_counted and not self._counters:
            from aicore_emu.cpp.host_side.counted import HostCounters

            self._counters = HostCounters(self._host, [unit.source for unit in self._units])
        operators, structs = json.loads(os.fsdecode(reply[HEAD.size :]), strict=False)
        self.definitions = {name: read_definition(name, each) for name, each in operators.items()}
        self.structs = {key: layouts.macro_layout(each) for key, each in structs.items()}
        self._requests = {name: Requests(each) for name, each in self.definitions.items()}
        records = {name: text for unit in self._units for name, text in unit.records.items()}
        self._plain = layouts.PlainStructs(records)
        self._struct_classes: dict[tuple[int, int], type[TilingData]] = {}
        self._warnings: dict[tuple[type[TilingData], int, int], tuple[Fault, ...]] = {}
        return None

    def _add_spare_for(self, error: UndefinedSymbol) -> None:
        words = re.findall(r"\w+", demangled(error.symbol))[-1:]
        for source in self._spare:
            if all(os.fsencode(word) in Path(source).read_bytes() for word in words):
                (unit,) = self._builder.compile_all([source])
                if error.symbol in unit.defined:
                    self._spare.remove(source)
                    self._units.append(unit)
                    return self._load()
        raise error

    def _definition(self, op_type: str) -> OpDefinition:
        if op_type not in self.definitions:
            raise EmulatorError(
                f"there is no OpDef {op_type}; {suggest(op_type, self.definitions)}"
            )
        return self.definitions[op_type]

    def _infer(
        self, action: Action, op_type: str, call: HostCall, soc: Chip | None
    ) -> Iterator[int]:
        request = self._requests[op_type].pack(action, call)
        with self._lock:
            reply = self._call(action, op_type, call, request, packed_platform(soc or self._soc))
        return iter(memoryview(reply)[HEAD.size :].cast("q"))

    def _call(
        self,
        action: Action,
        op_type: str,
        call: HostCall | None,
        request: bytes,
        platform: Platform,
    ) -> bytes:
        """The reply of a call that went well."""
        if self._counters:
            self._counters.clear()
        stopped, reply = self._host.call(request, platform, 0, SECONDS_LIMIT)
        # A call that lacks a spare file is made again, and counted then.
        if self._counters and recordings and b"\nundefined: " not in (stopped or b""):
            self._counters.add_to(recordings[0])
        status, lacking = HEAD.unpack_from(reply)
        if not stopped and not status and lacking < 0:
            return reply
        who = f"{_DEEDS[action]} of {op_type or 'the host code'}"
        if call and lacking >= 0:
            tensor = _owner(self.definitions[op_type].inputs, call.inputs, lacking)
            if not (stopped or status or tensor.value_dependent):
                return reply
            raise EmulatorError(
                f"{who} reads the values of {tensor.name}, so the case must give them"
            )
        if not stopped:
            raise EmulatorError(f"{who} refuses the case{self._log()}")
        fault = crash_fault(stopped)
        cause, _, name = fault.message.partition(": ")
        where = f"\n  at {fault.site}" if fault.site else ""
        if cause == "not emulated":
            raise EmulatorError(f"{who} uses {name}, which is not emulated{where}")
        if cause == "refused":
            raise EmulatorError(f"{who} refuses the case: {name}{where}")
        if cause == "undefined":
            self._add_spare_for(UndefinedSymbol(name, where))
            return self._call(action, op_type, call, request, platform)
        callers = (f"\n    called from {each}" for each in fault.site.callers) if fault.site else ()
        raise Crash(f"{who} crashed: {fault.message}{where}{''.join(callers)}")

    def _call_and_start_afresh(self, request: bytes, platform: Platform) -> bytes | None:
        """The reply on the globals that earlier cases have left, if they have left any.

        A sweep's check of purity asks for just that, so there they stay.
        """
        if not self._host.has_leftovers() or in_fresh_copies():
            return None
        stopped, reply = self._host.call(request, platform, 0, SECONDS_LIMIT)
        self._host.call(_RESTORE_GLOBALS, platform, 0, SECONDS_LIMIT)
        return None if stopped else reply

    def _log(self) -> str:
        """Its files go by their bare names, so that two checkouts refuse in the same words."""
        entries = self._host.log()
        lines = [
            f"{entry.text} ({os.path.basename(entry.site)})" if entry.site[0] != ":" else entry.text
            for entry in [entry for entry in entries if entry.is_error] or entries
        ]
        shown = "\n  ".join(list(dict.fromkeys(lines))[:_MOST_LOG_LINES])
        return f": {shown}" if shown else ", and logs no reason"

    def _struct(self, op_type: str, reply: TilingReply) -> type[TilingData]:
        key = reply.struct_note, len(reply.data)
        if key not in self._struct_classes:
            if reply.struct_note:
                note = os.fsdecode(ctypes.string_at(reply.struct_note))
                layout = layouts.noted_layout(note, self._plain)
            else:
                layout = self._plain.of_size(len(reply.data))
            if layout and layout.fields and not reply.data:
                raise Crash(
                    f"the tiling of {op_type} saves a {layout.name} and never calls SetDataSize, "
                    "so the kernel would get none of it"
                )
            self._struct_classes[key] = TilingData.from_layout(layouts.fitted(layout, key[1]))
        return self._struct_classes[key]

    def _refuse_launch(self, op_type: str, call: HostCall, reply: TilingReply) -> NoReturn:
        who = f"the tiling of {op_type}"
        if reply.tiling_key == _NO_KEY:
            raise Crash(f"{who} sets a key of all ones, which selects no kernel{self._log()}")
        deed = (
            "never calls SetBlockDim" if reply.block_dim == _NEVER_SET else "sets a block dim of 0"
        )
        if any(0 in tensor.shape for instances in call.outputs for tensor in instances):
            raise EmulatorError(f"{who} {deed}, as the output is empty and nothing is launched")
        raise Crash(f"{who} {deed}, so no core would run")

    def _try_again(
        self,
        op_type: str,
        request: bytes,
        platform: Platform,
        whole: bytes,
        reply: TilingReply,
        struct: type[TilingData],
    ) -> tuple[Fault, ...]:
        """A second call shows what was never set, and whether the tiling is always the same."""
        stopped, trial = self._host.call(request, platform, UNSET_BYTE, SECONDS_LIMIT)
        changed = None if stopped else replies.changed_bits(whole, trial)
        if changed is not None:
            key = struct, changed, reply.workspace_count
            if key not in self._warnings:
                self._warnings[key] = replies.unset_warnings(struct.layout, *key[1:])
            return self._warnings[key]
        effect = crash_fault(stopped) if stopped else None
        again = self._call(Action.TILE, op_type, None, request, platform)
        if again != whole:
            raise Crash(
                f"the tiling of {op_type} depends on earlier calls, or on chance: asked twice for "
                f"one case, {replies.first_difference(struct.layout, whole, again)}"
            )
        return (replies.use_of_unset_memory(struct.layout, whole, effect or trial),)


def _absolute(paths: Sequence[str | Path]) -> list[str]:
    return list(dict.fromkeys(map(os.path.abspath, paths)))


def _owner(
    declared: Sequence[TensorDefinition], given: Sequence[Sequence[HostTensor]], index: int
) -> TensorDefinition:
    """Of the tensor at this index among those present."""
    return [tensor for tensor, each in zip(declared, given, strict=True) for _ in each][index]
