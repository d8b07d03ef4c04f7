"""A tiling that arrives as bytes, such as a dump from a device."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.atomic import atomic_write
from aicore_emu.headers.forms import Form, read_form
from aicore_emu.operators.case import Case, make_case
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.params import make_params, read_params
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
        if not filled:
            wanted = " or ".join(f"{name} ({size} bytes)" for name, size in sizes.items())
            raise EmulatorError(
                f"key {tiling_key} on {soc.name} takes {wanted}, "
                f"but {path} holds {len(raw)}, read as {form}"
            )
        name = max(filled, key=sizes.__getitem__)
        data = structs[name].from_bytes(raw[: sizes[name]])
        return cls(
            operator=op,
            soc=soc,
            path=path,
            form=form,
            surplus=len(raw) - sizes[name],
            data=data,
            tiling_key=tiling_key,
            block_dim=_core_count(data) if block_dim is None else block_dim,
        )

    @cached_property
    def _bare(self) -> Tiling:
        block_dim = 1 if self.block_dim is None else self.block_dim
        return Tiling(
            self.data, block_dim=block_dim, tiling_key=self.tiling_key, schedule_mode=None
        )

    @cached_property
    def implied(self) -> Mapping[str, Any]:
        """The parameters that the bytes and the key say."""
        if not self.operator.params_from_tiling:
            return {}
        return call_hook(self.operator, "params_from_tiling", self.soc, self._bare, gives=Mapping)

    def case(
        self, given: Mapping[str, Any], inputs: Mapping[str, TensorSpec], strategy: str | None
    ) -> Case[Any]:
        """What the user gives, in flags or inputs, goes before what the dump implies."""
        op, said = self.operator, read_params(self.operator, inputs)
        implied = {name: value for name, value in self.implied.items() if name not in said}
        try:
            params = make_params(op, {**implied, **given}, inputs)
            call_hook(op, "tensors", self.soc, params)
        except EmulatorError as error:
            values = ", ".join(f"{name}={value}" for name, value in implied.items()) or "nothing"
            raise EmulatorError(f"{error} ({self.path} implies {values})") from None
        return make_case(op, self.soc, params, tiling=self.tiling(params, strategy))

    def tiling(self, params: Any, strategy: str | None) -> Tiling:
        """With the template names and the workspace, which bytes lack."""
        if self.operator.complete_tiling:
            given = self.soc, params, self._bare
            return call_hook(self.operator, "complete_tiling", *given, gives=Tiling)
        usual = self.counterpart(params, strategy).tiling
        block_dim = self.block_dim or usual.block_dim
        return replace(
            usual, data=self.data, tiling_key=self.tiling_key, block_dim=block_dim, warnings=()
        )

    def counterpart(self, params: Any, strategy: str | None) -> Case[Any]:
        """The case of `strategy`, or else of the first one that fills this struct."""
        cases, errors = [], []
        for name in self.operator.strategies if strategy is None else [strategy]:
            try:
                cases.append(make_case(self.operator, self.soc, params, name))
            except EmulatorError as error:
                errors.append(error)
        if not cases:
            raise errors[0]
        return next((c for c in cases if c.tiling.data.layout == self.data.layout), cases[0])


def _core_count(data: TilingData) -> int | None:
    fields = data.to_dict()
    name = next((name for name in _CORE_COUNTS if name in fields), None)
    if name and not 1 <= fields[name] <= 65535:
        raise EmulatorError(
            f"read as {data.layout.name}, the dump has {name} = {fields[name]}, which is no "
            "block dim; if it is the right file, give --block-dim"
        )
    return fields[name] if name else None
