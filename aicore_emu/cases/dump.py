"""A tiling that arrives as bytes, such as a dump from a device."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from aicore_emu.chips import Chip
from aicore_emu.errors import Crash, EmulatorError, suggest
from aicore_emu.files.atomic import atomic_write
from aicore_emu.headers.forms import Form, read_form
from aicore_emu.operators.definition import Case, NamedStrategy, Operator
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.params import make_params, read_params
from aicore_emu.runtime.execute import Result, dry_run, never_read
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.tensors import TensorSpec
from aicore_emu.tiling import Tiling, TilingData

DUMP_SUFFIXES = (".bin", ".hex")
_CORE_COUNTS = ("usedCoreNum", "coreNum", "blockDim")
"""What structs call the number of cores that are started, the most telling name first."""


def write_dump(path: Path, data: bytes) -> None:
    if path.suffix.lower() not in DUMP_SUFFIXES:
        raise EmulatorError(f"a tiling is saved as .bin or .hex, not as {path.name}")
    with atomic_write(path) as stream:
        stream.write(data if path.suffix.lower() == ".bin" else f"{data.hex()}\n".encode())


def _structs(op: Operator[Any], soc: Chip, tiling_key: int) -> Sequence[type[TilingData]]:
    if op.tiling_struct is None:
        raise EmulatorError(f"{op.name} has no tiling_struct, so it cannot read a tiling's bytes")
    found = call_hook(op, "tiling_struct", soc, tiling_key)
    if not found:
        raise EmulatorError(f"{op.name} has no tiling key {tiling_key} on {soc.name}")
    return found if isinstance(found, Sequence) else [found]


@dataclass(frozen=True, kw_only=True, eq=False)
class Dump:
    operator: Operator[Any]
    soc: Chip
    path: Path
    form: Form
    surplus: int
    missing: tuple[str, ...]
    """The last fields, which the struct of an older CANN lacks. `data` has them as zeros."""
    data: TilingData
    tiling_key: int
    block_dim: int | None
    """None if neither the user nor the struct gives it."""

    @classmethod
    def read(
        cls,
        op: Operator[Any],
        soc: Chip,
        path: Path,
        tiling_key: int,
        *,
        block_dim: int | None = None,
        form: Form | None = None,
        struct: str | None = None,
        content: str | bytes | None = None,
    ) -> Self:
        """Of the key's structs, takes the largest that the bytes fill, since dumps often run on.

        If they fill none, they are the start of the smallest.
        With `content`, `path` is only a name for it.
        """
        structs = {each.layout.name: each for each in _structs(op, soc, tiling_key)}
        if struct is not None:
            if struct not in structs:
                raise EmulatorError(f"key {tiling_key} has no {struct}; {suggest(struct, structs)}")
            structs = {struct: structs[struct]}
        sizes = {name: each.layout.size for name, each in structs.items()}
        raw, form = read_form(path if content is None else content, form, sizes.values())
        filled = [name for name, size in sizes.items() if size <= len(raw)]
        name = max(filled, key=sizes.__getitem__) if filled else min(sizes, key=sizes.__getitem__)
        missing = [f for f in structs[name].layout.leaves() if f.offset + f.size > len(raw)]
        # A struct ends after a field or its padding, so anything else is a file cut short.
        if missing and (not raw or (len(raw) % 8 and len(raw) > missing[0].offset)):
            wanted = " or ".join(f"{name} ({size} bytes)" for name, size in sizes.items())
            raise EmulatorError(
                f"key {tiling_key} on {soc.name} takes {wanted}, "
                f"but {path} holds {len(raw)}, read as {form}"
            )
        whole = missing[0].offset if missing else sizes[name]
        data = structs[name].from_bytes(raw[:whole].ljust(sizes[name], b"\0"))
        lacked = tuple(field.name for field in missing)
        return cls(
            operator=op,
            soc=soc,
            path=path,
            form=form,
            surplus=max(0, len(raw) - sizes[name]),
            missing=lacked,
            data=data,
            tiling_key=tiling_key,
            block_dim=_core_count(data, lacked) if block_dim is None else block_dim,
        )

    @cached_property
    def _raw_tiling(self) -> Tiling:
        block_dim = 1 if self.block_dim is None else self.block_dim
        return Tiling(
            self.data, block_dim=block_dim, tiling_key=self.tiling_key, schedule_mode=None
        )

    @cached_property
    def implied(self) -> Mapping[str, Any]:
        """The parameters that the bytes and the key say."""
        if not self.operator.params_from_tiling:
            return {}
        said = self._implied_by(self.data)
        if not self.missing:
            return said
        # What changes with the missing bytes is not implied.
        whole, raw = self.data.layout.field(self.missing[0]).offset, self.data.to_bytes()
        other = self._implied_by(self.data.from_bytes(raw[:whole].ljust(len(raw), b"\1")))
        return {name: value for name, value in said.items() if other.get(name) == value}

    def _implied_by(self, data: TilingData) -> Mapping[str, Any]:
        tiling = replace(self._raw_tiling, data=data)
        try:
            return call_hook(self.operator, "params_from_tiling", self.soc, tiling, gives=Mapping)
        except EmulatorError as error:
            if not self.missing:
                raise
            raise EmulatorError(f"{self._lacks(self.missing)}, so it says too little") from error

    def _lacks(self, names: Sequence[str]) -> str:
        return f"{self.path} is shorter than {self.data.layout.name}, and lacks {', '.join(names)}"

    def require_fields_read(self, result: Result, changed: Collection[str] | None) -> None:
        """Refuse a launch that read a missing field, unless the user gave its value.

        `changed` is None where no value can be given.
        """
        absent = [name for name in self.missing if name not in (changed or ())]
        unread = set(never_read(result, absent))
        if needed := [name for name in absent if name not in unread]:
            hint = f"; if it is the right file, give --set {needed[0]}=VALUE"
            raise EmulatorError(
                f"{self._lacks(needed)}, which {result.tiling.template} reads"
                + hint * (changed is not None)
            )

    def case(
        self,
        given: Mapping[str, Any],
        inputs: Mapping[str, TensorSpec],
        strategy: NamedStrategy | None,
        changes: Mapping[str, Any] | None = None,
    ) -> Case[Any]:
        """What the user gives, in flags or inputs, goes before what the dump implies."""
        op, said = self.operator, read_params(self.operator, inputs)
        implied = {name: value for name, value in self.implied.items() if name not in said}
        try:
            params = make_params(op, {**implied, **given}, inputs)
            call_hook(op, "tensors", self.soc, params)
        except Crash:
            raise
        except EmulatorError as error:
            values = ", ".join(f"{name}={value}" for name, value in implied.items()) or "nothing"
            short = f"; {self._lacks(self.missing)}" if self.missing else ""
            raise EmulatorError(f"{error} ({self.path} implies {values}{short})") from None
        return self._case(params, self.tiling(params, strategy, changes))

    def _case(self, params: Any, tiling: Tiling) -> Case[Any]:
        return Case(operator=self.operator, soc=self.soc, params=params, tiling=tiling)

    def tiling(
        self, params: Any, strategy: NamedStrategy | None, changes: Mapping[str, Any] | None = None
    ) -> Tiling:
        """A dry run, with the `changes` that the caller will make, shows if short bytes suffice."""
        tiling = self._completed(params, strategy)
        if self.missing:
            trial = self._case(params, tiling.replace(**changes or {}))
            self.require_fields_read(dry_run(trial, LaunchOptions(dry=True)), changes)
        return tiling

    def _completed(self, params: Any, strategy: NamedStrategy | None) -> Tiling:
        """With the template names and the workspace, which bytes lack."""
        if self.operator.complete_tiling:
            given = self.soc, params, self._raw_tiling
            return call_hook(self.operator, "complete_tiling", *given, gives=Tiling)
        usual = self.strategy_case(params, strategy).tiling
        block_dim = self.block_dim or usual.block_dim
        return replace(
            usual, data=self.data, tiling_key=self.tiling_key, block_dim=block_dim, warnings=()
        )

    def strategy_case(self, params: Any, strategy: NamedStrategy | None) -> Case[Any]:
        """The case of `strategy`, or else of the first one that fills this struct."""
        cases, errors = [], []
        for each in self.operator.strategies.items() if strategy is None else [strategy]:
            try:
                cases.append(Case.from_strategy(self.operator, self.soc, params, each))
            except Crash:
                raise
            except EmulatorError as error:
                errors.append(error)
        if not cases:
            raise errors[0]
        return next((c for c in cases if c.tiling.data.layout == self.data.layout), cases[0])


def _core_count(data: TilingData, missing: Collection[str]) -> int | None:
    fields = data.to_dict()
    name = next((name for name in _CORE_COUNTS if name in fields and name not in missing), None)
    if name and not 1 <= fields[name] <= 65535:
        raise EmulatorError(
            f"read as {data.layout.name}, the dump has {name} = {fields[name]}, which is no "
            "block dim; if it is the right file, give --block-dim"
        )
    return fields[name] if name else None
