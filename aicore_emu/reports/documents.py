"""The parts of the JSON documents that the commands give."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu.errors import Fault
from aicore_emu.operators.compare import Comparison
from aicore_emu.operators.definition import Case, Operator
from aicore_emu.operators.params import parameters, plain, plain_params
from aicore_emu.operators.registry import strategy_names
from aicore_emu.reports.fields import field_values
from aicore_emu.reports.ownership import locate
from aicore_emu.runtime.results import WRITE


def describe_operator(op: Operator[Any]) -> dict[str, Any]:
    return {
        "name": op.name,
        "summary": op.summary,
        "inputs": op.inputs,
        "outputs": op.outputs,
        "strategies": strategy_names(op),
        "params": [
            {
                "name": each.name,
                "kind": each.kind,
                "required": each.required,
                "default": plain(each.default),
                "flags": each.flags,
                "help": each.help,
            }
            for each in parameters(op).values()
        ],
    }


def describe_case(case: Case[Any], sources: Mapping[str, str]) -> dict[str, Any]:
    """The request and its tiling. `sources` says where each input came from."""
    tiling = case.tiling
    return {
        "op": case.operator.name,
        "soc": case.soc.name,
        "cores": case.soc.cores,
        "ub_size": case.soc.ub_size,
        "soc_note": case.soc.note or None,
        "params": plain_params(case.operator, case.params),
        "tensors": [
            {
                "name": name,
                "role": role,
                "dtype": spec.dtype.name,
                "shape": list(spec.shape),
                "source": sources.get(name),
            }
            for role, specs in (("input", case.inputs), ("output", case.outputs))
            for name, spec in specs.items()
        ],
        "strategy": case.strategy,
        "template": tiling.template,
        "tiling_key": tiling.tiling_key,
        "block_dim": tiling.block_dim,
        "workspace": tiling.workspace,
        "fields": field_values(tiling),
        "hex": tiling.to_bytes().hex(),
    }


def describe_fault(fault: Fault) -> dict[str, Any]:
    return {**dataclasses.asdict(fault), "report": str(fault)}


def describe_comparison(
    comparison: Comparison, against: str, writes: Mapping[str, np.ndarray] | None
) -> dict[str, Any]:
    """One output's verdict. With a log of stores, mismatches are traced to cores and loads."""
    document = {
        "name": comparison.name,
        "against": against,
        "ok": bool(comparison),
        "atol": comparison.tolerance.atol,
        "rtol": comparison.tolerance.rtol,
        "elements": comparison.spec.size,
        "mismatches": comparison.wrong.size,
        "max_error": comparison.max_error,
    }
    if not comparison:
        document["first"] = {
            "index": comparison.first,
            "got": comparison.got,
            "want": comparison.want,
        }
        log = None if writes is None else writes.get(comparison.name, np.empty(0, WRITE))
        document["origin"] = None if log is None else locate(comparison, log)
    return document
