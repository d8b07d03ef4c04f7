"""A strategy that looks tilings up in JSON Lines, as a C++ tiling's own unit tests print them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from aicore_emu.cases.dump import Dump
from aicore_emu.chips import Chip
from aicore_emu.errors import Crash, EmulatorError, unless_refused
from aicore_emu.files.lines import at_line, read_objects
from aicore_emu.files.sources import stamp
from aicore_emu.headers.forms import Form
from aicore_emu.operators.definition import Case, Operator
from aicore_emu.operators.params import make_params, plain_params
from aicore_emu.operators.registry import installed_name
from aicore_emu.operators.stored import (
    parse_params,
    read_chip,
    store_chip,
    whole_number,
    without_defaults,
)
from aicore_emu.tiling import Tiling, TilingData

FORMAT_VERSION = 1
_FORMS: tuple[Form, ...] = ("hex", "int64", "int32")
_TILING_KEYS = ("tiling_key", "block_dim", "workspace", "ok", *_FORMS)
Record = dict[str, Any]


def check_format(record: Mapping[str, Any], known: int) -> None:
    version = whole_number("format", record.get("format", 1))
    if not 1 <= version <= known:
        raise EmulatorError(f"this is format {version}, and this release reads up to {known}")


def read_records(
    op: Operator[Any], path: Path, others: Counter[str] | None = None
) -> Iterator[tuple[int, Record]]:
    """The lines of this operator, with their parameters parsed. `others` counts the rest."""
    found = False
    for number, given in read_objects(path, among_text=True):
        record = {key.strip().lower(): value for key, value in given.items() if value is not None}
        named = str(record.get("op", op.name))
        if named != op.name and (installed_name(named) or op.name) != op.name:
            if others is not None:
                others[named] += 1
            continue
        with at_line(path, number):
            check_format(record, FORMAT_VERSION)
            if "params" not in record:
                raise EmulatorError('it has no "params"')
            record["params"] = parse_params(op, record["params"])
            if "soc" in record:
                record |= store_chip(read_chip(record))
        found = True
        yield number, record
    if not found:
        raise EmulatorError(f"{path} has no line with a JSON object for {op.name}")


class Recording:
    """A strategy. Bytes are decoded when they are asked for, so bad ones refuse only their case."""

    def __init__(self, op: Operator[Any], path: Path) -> None:
        self.operator, self.__name__ = op, path.name
        self.records: dict[tuple[Chip, str], tuple[int, Record]] = {}
        for number, record in read_records(op, path):
            with at_line(path, number):
                self._add(number, record)

    def _add(self, number: int, record: Record) -> None:
        if "soc" not in record:
            raise EmulatorError('it has no "soc", on which the meaning of a tiling key depends')
        if record.get("ok", True):
            forms = [key for key in _FORMS if key in record]
            if len(forms) != 1 or not isinstance(record[forms[0]], (str, list)):
                raise EmulatorError('it must have the bytes as one string, in "hex" or "int64"')
            for key in ("tiling_key", "block_dim"):
                if key not in record:
                    raise EmulatorError(f'it has no "{key}"')
            for key in record.keys() & {"tiling_key", "block_dim", "workspace"}:
                record[key] = whole_number(key, record[key])
        try:
            params = make_params(self.operator, record["params"], {})
        except Crash:
            raise
        except EmulatorError:
            return  # such a case is refused before any strategy is asked
        first, kept = self.records.setdefault((read_chip(record), repr(params)), (number, record))
        if any(kept.get(key) != record.get(key) for key in _TILING_KEYS):
            raise EmulatorError(f"line {first} has another tiling for the same chip and params")

    def __call__(self, soc: Chip, params: Any) -> Tiling:
        if (found := self.records.get((soc, repr(params)))) is None:
            asked = without_defaults(self.operator, plain_params(self.operator, params))
            words = " ".join(f"{name}={value}" for name, value in asked.items())
            raise EmulatorError(f"{self.__name__} has no tiling for {words} on {soc.name}")
        record = found[1]
        if not record.get("ok", True):
            raise EmulatorError(
                f"{self.__name__} records a refusal: {record.get('why', 'no cause')}"
            )
        form = next(key for key in _FORMS if key in record)
        text = record[form] if isinstance(record[form], str) else " ".join(map(str, record[form]))
        op = self.operator
        if op.tiling_struct is None:
            op = op.replace(tiling_struct=lambda soc, key: self._own_structs(soc, params))
        dump = Dump.read(
            op,
            soc,
            Path(self.__name__),
            record["tiling_key"],
            block_dim=record["block_dim"],
            form=form if text.strip() else "bin",
            content=text if text.strip() else b"",
        )
        if op is not self.operator and (dump.surplus or dump.missing):
            layout = dump.data.layout
            raise EmulatorError(
                f"the bytes in {self.__name__} are no {layout.name}, which has {layout.size}"
            )
        tiling = dump.tiling(params, None)
        return replace(tiling, workspace=record.get("workspace", tiling.workspace))

    def _own_structs(self, soc: Chip, params: Any) -> list[type[TilingData]]:
        """For an operator that declares none: those that its strategies fill for this case."""
        structs = []
        for strategy in self.operator.strategies.items():
            with unless_refused():
                structs.append(
                    type(Case.from_strategy(self.operator, soc, params, strategy).tiling.data)
                )
        if not structs:
            raise EmulatorError(
                f"{self.operator.name} has no tiling_struct, and its strategies refuse this case, "
                "so it cannot read a tiling's bytes"
            )
        return structs


def load_recording(op: Operator[Any], path: Path) -> Recording:
    """Read once, and again whenever the file has changed."""
    return _load(op, path, stamp(path))


@lru_cache(maxsize=8)
def _load(op: Operator[Any], path: Path, version: object) -> Recording:
    """`version` is only the cache's key."""
    return Recording(op, path)


def record_of(case: Case[Any]) -> Record:
    """The line from which a `Recording` gives this case's tiling back."""
    op, tiling = case.operator, case.tiling
    return {
        "format": FORMAT_VERSION,
        "op": op.name,
        **store_chip(case.soc),
        "params": without_defaults(op, parse_params(op, plain_params(op, case.params))),
        "tiling_key": tiling.tiling_key,
        "block_dim": tiling.block_dim,
        "workspace": tiling.workspace,
        "hex": tiling.to_bytes().hex(),
    }
