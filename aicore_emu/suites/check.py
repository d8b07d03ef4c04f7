"""`check`: whether each folder's host side and kernel build for a chip, and what they lack."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from aicore_emu.cases.request import make_case
from aicore_emu.chips import Chip
from aicore_emu.cpp.diagnostics import CompileError
from aicore_emu.cpp.kernel import CppKernel
from aicore_emu.errors import EmulatorError
from aicore_emu.headers.template_keys import read_template_keys
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.kernels import Target
from aicore_emu.operators.definition import Case
from aicore_emu.operators.folders.columns import columns_of
from aicore_emu.operators.folders.layout import code_of
from aicore_emu.operators.folders.operator import FolderOperator, load_folder
from aicore_emu.operators.folders.params import DTYPE_NAMES, STORED_AS, field_names
from aicore_emu.operators.folders.references import FolderReference
from aicore_emu.operators.params import make_params
from aicore_emu.runtime.execute import kernel_parameters
from aicore_emu.suites.cases import RowCase
from aicore_emu.suites.folders import Found, why_not_for
from aicore_emu.suites.tables import find_tables, read_table
from aicore_emu.suites.workers import Document, run_jobs
from aicore_emu.sweeps.runner import Workers
from aicore_emu.tiling import Layout

STATUSES = ("builds", "failed", "crashed", "skipped")
_ROWS_TRIED = 5
_SHAPES_TRIED = (64, 256), (256,), (2, 16, 32, 32)


def check_folders(found: Sequence[Found], chip: Chip, workers: Workers) -> Document:
    folders: list[Document] = []
    for each in found:
        why = why_not_for(each.layout, chip)
        named = {"folder": each.shown, "op_type": each.layout.op_type, "status": "skipped"}
        folders.append(named | {"why": why, "built": None, "unemulated": [], "blockers": []})
    pending = [
        (each, entry) for each, entry in zip(found, folders, strict=True) if not entry["why"]
    ]
    jobs = [{"folder": each.reference} for each, _ in pending]
    outcomes = run_jobs(partial(_check, chip), jobs, workers)
    for (_, entry), outcome in zip(pending, outcomes, strict=True):
        entry |= outcome

    counts = {status: sum(each["status"] == status for each in folders) for status in STATUSES}
    blocked = Counter(name for each in folders for name in each["blockers"])
    alone = Counter(each["blockers"][0] for each in folders if len(each["blockers"]) == 1)
    return {
        "ok": 0 < counts["builds"] == len(pending),
        "soc": chip.name,
        "counts": counts,
        "folders": folders,
        "blockers": [
            {"name": name, "count": count, "alone": alone[name]}
            for name, count in blocked.most_common()
        ],
    }


def _check(chip: Chip, job: Document) -> Document:
    part = "host side"
    try:
        folder = load_folder(FolderReference.parse(job["folder"]))
        folder.project.host(chip)
        part = "kernel"
        return {"status": "builds", "built": _build_kernel(folder, chip)}
    except EmulatorError as error:
        lacking = list(error.unemulated) if isinstance(error, CompileError) else []
        header = error.missing_header if isinstance(error, CompileError) else None
        blockers = lacking or [f"the header {header}" if header else f"another error in the {part}"]
        return {"status": "failed", "why": str(error), "unemulated": lacking, "blockers": blockers}


def _build_kernel(folder: FolderOperator, chip: Chip) -> str:
    """A kernel is a build for each dtype and key. This makes one, and says which."""
    host = folder.project.host(chip)
    struct: Layout | None
    if case := _some_case(folder, chip):
        column, struct = folder.settled(case).column, case.tiling.data.layout
        kernel, key = folder.project.kernel(chip, column), case.tiling.tiling_key
    else:
        columns = columns_of([*host.inputs, *host.outputs])
        column = max(columns, key=lambda each: all(map(STORED_AS.get, each.dtypes.values())))
        kernel = folder.project.kernel(chip, column)
        key, structs = _some_key(kernel, chip), host.side.structs
        struct = structs.get(f"{host.op_type}_{key}") or structs.get(host.op_type)
    names = kernel_parameters(folder.operator)
    kernel.specialise(Target(chip, key, struct, names=names)).compiled((), False)
    dtype = column.dtypes[names[0]]
    return f"{DTYPE_NAMES.get(dtype, dtype)}, tiling key {key}"


def _some_case(folder: FolderOperator, chip: Chip) -> Case[Any] | None:
    """One that the tiling accepts: from the folder's tables, or else of a plain shape."""
    for table in find_tables(folder.project.layout.folder.path):
        with suppress(EmulatorError):
            for row in itertools.islice(read_table(table), _ROWS_TRIED):
                with suppress(EmulatorError):
                    return RowCase(folder, chip, row).without_data()
    op = folder.operator
    params: Any = op.params
    for shape, outputs in itertools.product(_SHAPES_TRIED, ((), op.outputs)):
        given = dict.fromkeys(["shape", *(field_names(params)["shape"][n] for n in outputs)], shape)
        with suppress(EmulatorError):
            return make_case(op, chip, make_params(op, given, {}))
    return None


def _some_key(kernel: CppKernel, chip: Chip) -> int:
    """The first that the source names."""
    kind = CoreKind.VECTOR if chip.split_cores else CoreKind.UNIFIED
    if keys := read_template_keys(kernel.preprocess(Target(chip), kind).user_text):
        return keys.first_key()
    named = re.search(r"\bTILING_KEY_IS\s*\(\s*(\d+)", code_of(Path(kernel.path)))
    return int(named[1]) if named else 0
