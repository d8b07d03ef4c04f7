"""A folder's case tables: the `.csv` files of its system tests, with one case a row."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from aicore_emu.cpp.host_side import OpDefinition, Presence, TensorDefinition
from aicore_emu.errors import EmulatorError
from aicore_emu.files.lines import read_lines
from aicore_emu.files.tables import HEADER_WITHIN, find_header, read_rows
from aicore_emu.suites.cells import read_cell, spread

_NEEDED = ("input_shapes", "input_dtypes")
_TELLING = {*_NEEDED, "testcase_name", "output_shapes", "attributes", "api_name"}
_FILES_OF_DATA = ("manual_input_binaries", "manual_golden_binaries")

Shape = tuple[int, ...]


class OtherInterface(EmulatorError):
    """A table whose cases are not a kernel's."""


class TableInput(NamedTuple):
    shape: Shape
    dtype: str | None
    format: str | None
    values: tuple[float | None, ...] | None
    """The ends of a range, and then values that must occur."""


class TableOutput(NamedTuple):
    shape: Shape | None
    dtype: str | None
    format: str | None
    rtol: float | None
    atol: float | None
    share: float
    """Of its elements, the share that may miss the tolerance."""


@dataclass(frozen=True)
class TableCase:
    inputs: Mapping[str, Sequence[TableInput]]
    """For each of the OpDef's, its instances: none if it is left out."""
    outputs: Mapping[str, Sequence[TableOutput]]
    attributes: Mapping[str, Any]
    """Also the values of inputs that are constants."""
    in_place: Mapping[str, str]
    """For an output, the input whose memory it is."""


@dataclass(frozen=True)
class TableRow:
    path: Path
    line: int
    cells: Mapping[str, str]
    surplus: int = 0
    """How many cells it has beyond the header's."""

    @property
    def name(self) -> str:
        return self.cells.get("testcase_name") or f"line {self.line}"

    def cell(self, column: str) -> Any:
        return read_cell(column, self.cells.get(column, ""))

    def why_skipped(self, series: str) -> str | None:
        """`series` names the chips, as in Ascend910B."""
        if self.surplus:
            raise EmulatorError("the row has more cells than the header; is a quote missing?")
        if (enabled := self.cell("is_enabled")) not in (None, True, False):
            raise EmulatorError(f"is_enabled must be True or False, not {enabled!r:.60}")
        if enabled is not None and not enabled:
            return "is_enabled is false"
        listed = self.cell("soc_series") or ()
        names = [str(name) for name in (listed if isinstance(listed, tuple) else [listed])]
        if names and series.lower() not in map(str.lower, names):
            return f"it is for {', '.join(names)}"
        return None

    def case(self, definition: OpDefinition) -> TableCase:
        for column in filter(self.cell, _FILES_OF_DATA):
            raise EmulatorError(f"{column} is not supported; give the files to `run`")
        attributes = self.cell("attributes") or {}
        if not isinstance(attributes, dict):
            raise EmulatorError("attributes must map names to values, as in {'axis': 1}")
        inputs, outputs = self._inputs(definition.inputs), self._outputs(definition.outputs)
        return TableCase(inputs, outputs, attributes, self._in_place([*inputs], [*outputs]))

    def _in_place(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, str]:
        cell = self.cell("output_inplace_indexes")
        places = zip(outputs, cell if isinstance(cell, tuple) else [cell], strict=False)
        try:
            return {name: inputs[place] for name, place in places if place is not None}
        except (IndexError, TypeError):
            raise EmulatorError(f"output_inplace_indexes must count inputs, not {cell}") from None

    def _inputs(self, tensors: Sequence[TensorDefinition]) -> dict[str, list[TableInput]]:
        if not self.cells.get("input_shapes"):
            raise EmulatorError("input_shapes is empty")
        shapes = _shapes("input_shapes", self.cell("input_shapes"), tensors)
        columns = ("input_dtypes", _is_text), ("input_formats", _is_text)
        rows = self._beside(shapes, *columns, ("input_data_ranges", _is_numbers))
        return {
            tensor.name: list(itertools.starmap(TableInput, instances))
            for tensor, instances in zip(tensors, rows, strict=True)
        }

    def _outputs(self, tensors: Sequence[TensorDefinition]) -> dict[str, list[TableOutput]]:
        if not tensors:  # its table lists the inputs that the kernel updates
            return {}
        cell = self.cell("output_shapes")
        shapes: Sequence[Sequence[Shape | None]]
        if cell is None or isinstance(cell, str):  # a word, such as ELEWISE, asks for inference
            shapes = [[None] for _ in tensors]
        else:
            shapes = _shapes("output_shapes", cell, tensors)
        rows = self._beside(
            shapes,
            ("output_dtypes", _is_text),
            ("output_formats", _is_text),
            ("precision_tolerances", _is_bounds),
            ("absolute_precision", _is_number),
        )
        outputs: dict[str, list[TableOutput]] = {tensor.name: [] for tensor in tensors}
        for made, instances in zip(outputs.values(), rows, strict=True):
            for shape, dtype, layout, bounds, atol in instances:
                rtol, share = bounds or (None, None)
                if not 0 <= (share or 0) < 1:
                    raise EmulatorError(f"the share of elements that may differ cannot be {share}")
                made.append(TableOutput(shape, dtype, layout, rtol, atol, share or 0))
        return outputs

    def _beside(self, shapes: Sequence[Sequence[Any]], *columns: Any) -> list[list[Any]]:
        """For each instance of each tensor, its shape and its item of each column."""
        counts = list(map(len, shapes))
        cells = [spread(name, self.cell(name), counts, is_item) for name, is_item in columns]
        return [list(zip(*each, strict=True)) for each in zip(shapes, *cells, strict=True)]


def find_tables(folder: Path) -> list[Path]:
    """The unit tests' tables are read by C++ of the folder's own, and are no case tables."""
    tests = folder / "tests"
    files = (Path(parent, name) for parent, _, names in os.walk(tests) for name in names)
    # macOS leaves a `._NAME` beside each file that it copies.
    found = (path for path in files if path.suffix.lower() == ".csv" and path.name[0] != ".")
    return sorted(path for path in found if path.relative_to(tests).parts[0] != "ut")


def read_table(path: Path) -> Iterator[TableRow]:
    if os.path.exists(path) and not os.path.isfile(path):  # reading a pipe would wait for ever
        raise EmulatorError(f"{path} is no regular file")
    lines = read_lines(path)
    head = list(itertools.islice(lines, HEADER_WITHIN))
    header = find_header(head, lambda names: len(_TELLING.intersection(names)))
    if header and "api_name" in header.names:
        raise OtherInterface("its cases call the aclnn or framework interface, not the kernel")
    if header is None or not set(_NEEDED) <= set(header.names):
        raise EmulatorError(f"a case table needs the columns {' and '.join(_NEEDED)}")
    for name, count in Counter(filter(None, header.names)).items():
        if count > 1:
            raise EmulatorError(f"the column {name} stands twice")
    for number, cells in read_rows(path, itertools.chain(head, lines), header):
        surplus = max(0, len(cells) - len(header.names))
        yield TableRow(path, number, dict(zip(header.names, cells, strict=False)), surplus)


def _shapes(column: str, cell: Any, tensors: Sequence[TensorDefinition]) -> list[list[Shape]]:
    # Without its comma, a tuple of one shape is that shape, and a shape of one dim is a number.
    entries = [cell] if cell != () and _is_shape(cell) else cell
    if not isinstance(entries, tuple | list):
        raise EmulatorError(f"{column} must list shapes, as in ((8, 16), (16,))")
    entries = list(entries)
    lists = [at for at, tensor in enumerate(tensors) if tensor.presence is Presence.DYNAMIC]
    if (surplus := len(entries) - len(tensors)) > 0:
        if len(lists) != 1:
            names = ", ".join(tensor.name for tensor in tensors)
            raise EmulatorError(f"{column} has {len(entries)} entries, and the OpDef has {names}")
        members = slice(lists[0], lists[0] + surplus + 1)
        entries[members] = [tuple(entries[members])]
    shapes = []
    for tensor, entry in itertools.zip_longest(tensors, entries):
        instances = () if entry is None else (entry,) if _is_shape(entry) else entry
        if not (isinstance(instances, tuple) and all(map(_is_shape, instances))):
            raise EmulatorError(f"{column} gives {tensor.name} {entry!r:.60}, which is no shape")
        if len(instances) > 1 and tensor.presence is not Presence.DYNAMIC:
            raise EmulatorError(f"{column} gives {tensor.name} several shapes, and it is no list")
        shapes.append([each if isinstance(each, tuple) else (each,) for each in instances])
    return shapes


def _is_shape(value: Any) -> bool:
    return all(type(dim) is int for dim in (value if isinstance(value, tuple) else [value]))


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _is_numbers(value: Any) -> bool:
    return (
        isinstance(value, tuple)
        and len(value) >= 2
        and all(item is None or _is_number(item) for item in value)
    )


def _is_bounds(value: Any) -> bool:
    return _is_numbers(value) and len(value) == 2
