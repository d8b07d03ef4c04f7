"""Text for a row of a sweep: its case, what went wrong, and the command that shows it."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from aicore_emu import chips
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.params import parameters
from aicore_emu.operators.registry import as_folder
from aicore_emu.operators.tolerance import ANY_OUTPUT
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import BOUNDS, ran_with_data


def without_numbers(message: str) -> str:
    """So that one refusal is recognised at any shape."""
    return re.sub(r"\[N(, N)*\]", "[...]", re.sub(r"(?<![\w.])\d[\d,]*(?<!,)", "N", message))


def _word(value: Any, joiner: str) -> str:
    if isinstance(value, list) and any(isinstance(each, list) for each in value):
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, list):
        return joiner.join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _params_text(row: Mapping[str, Any]) -> str:
    params = row["params"]
    return " ".join(
        _word(v, "x") if k == "shape" else f"{k}={_word(v, 'x')}" for k, v in params.items()
    )


def _chip_changes(row: Mapping[str, Any]) -> dict[str, int]:
    try:
        usual = chips.soc(row.get("soc"))
    except EmulatorError:
        usual = None
    return {
        k: row[k] for k in ("cores", "ub_size") if row.get(k) not in (None, getattr(usual, k, 0))
    }


def chip_text(row: Mapping[str, Any]) -> str:
    changes = ", ".join(f"{key}={value}" for key, value in _chip_changes(row).items())
    return row.get("soc", chips.DEFAULT_SOC) + (f" ({changes})" if changes else "")


def case_text(row: Mapping[str, Any]) -> str:
    words = [_params_text(row), *(f"{key}={row[key]}" for key in ("data", "l2") if key in row)]
    label = f" [{row['label']}]" if row.get("label") else ""
    return f"{' '.join(words)} on {chip_text(row)}{label}"


def command_for(row: Mapping[str, Any], references: References) -> str:
    """The command line that shows this case in full. What a chip's name lacks needs its .ini."""
    known = parameters(references.operator(row["op"]))
    typed = references.as_typed(row["op"])
    words = folder.words() if (folder := as_folder(typed)) else [typed]
    for name, value in row["params"].items():
        if name not in known:
            words += [f"--{name.replace('_', '-')}", _word(value, ",")]
        elif named := known[name].named:
            words += [f"--{named[0]}", f"{named[1]}={_word(value, ',')}"]
        elif known[name].kind == "flag":
            words.append(known[name].flags[not value])
        else:
            words += [*known[name].flags, _word(value, ",")]
    words += ["--soc", "PLATFORM.ini" if "chip" in row else row.get("soc", chips.DEFAULT_SOC)]
    for key, value in _chip_changes(row).items():
        words += [f"--{key.replace('_', '-')}", str(value)]
    if "strategy" in row:
        words += ["--strategy", references.as_typed(row["strategy"])]
    for name, value in row.get("set", {}).items():
        words += ["--set", f"{name}={value}"]
    if "suppressions" in row:
        words += ["--suppressions", os.path.relpath(references.path_of(row["suppressions"]))]
    for key in BOUNDS if ran_with_data(row) else ():
        for name, bound in row.get(key, {}).items():
            words += [f"--{key}", f"{bound}" if name == ANY_OUTPUT else f"{name}={bound}"]
    if not ran_with_data(row):
        words = ["tile", *words, *["--check"] * (row["depth"] != "tiling")]
    elif "data" in row:
        words = ["sweep", *words, "--depth", "values", "--data", row["data"], "--out", "one.jsonl"]
    else:
        words = ["run", *words, "--checks", "full"]
    return shlex.join(["aicore-emu", *words])


def mismatch_text(row: Mapping[str, Any]) -> str:
    return "wrong elements: " + ", ".join(f"{n} in {name}" for name, n in row["mismatches"].items())
