"""The examples and special-value tables of the vendor's reference."""

import json
import re

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype
from support.samples import shared
from support.vector_unit import assert_same, run

EXAMPLES = shared("vectors/instructions.jsonl")
ROWS = [
    row
    for row in map(json.loads, EXAMPLES.read_text().splitlines())
    if row["api"] != "Mmad+Fixpipe"
]
ENUMS = {
    "round_mode": asc.RoundMode,
    "order": asc.ReduceOrder,
    "cmp_mode": asc.CMPMODE,
    "sel_mode": asc.SelMode,
}
STRIDES = {2: asc.BrcbRepeatParams, 4: asc.UnaryRepeatParams, 6: asc.BinaryRepeatParams}
RENAMED = {
    "CompareScalar": {"src": "src0", "scalar": "src1_scalar"},
    "CreateVecIndex": {"scalar": "first_value"},
}


def array(tensor):
    values = [float(v) if isinstance(v, str) else 0 if v is None else v for v in tensor["values"]]
    return np.array(values, "int8" if tensor["dtype"] == "int4" else tensor["dtype"])


def packed(tensor):
    if tensor["dtype"] != "int4":
        return array(tensor)
    nibbles = np.append(array(tensor), 0).astype(np.uint8) & 15
    return nibbles[:-1:2] | nibbles[1::2] << 4


def issue(api, args):
    if api == "TransDataTo5HD":
        lists = [[side[16 * i :] for i in range(16)] for side in (args.pop("dst"), args.pop("src"))]
        return asc.trans_data_to_5hd(*lists, asc.TransDataTo5HDParams(**args))
    if strides := args.get("repeat_params"):
        args["repeat_params"] = STRIDES[len(strides)](*strides)
    instruction = getattr(asc, re.sub("(?<=.)(?=[A-Z])", "_", api).lower())
    return instruction(**{RENAMED.get(api, {}).get(name, name): v for name, v in args.items()})


def vector_result(row):
    args = {name: ENUMS[name][v] if name in ENUMS else v for name, v in row["args"].items()}
    saturate, scale = args.pop("saturate", False), args.pop("deq_scale", None)
    output = row["outputs"]["dst"]
    tensors = {"dst": {**output, "values": [0] * len(output["values"])}, **row["inputs"]}
    if any(tensor["dtype"] == "int4" for tensor in tensors.values()):
        args["count"] += args["count"] % 2  # the tables have odd lengths, which int4 cannot
    if "scalar" in tensors:
        args["scalar"] = array(tensors.pop("scalar"))[0]
    if row["api"].startswith("Reduce"):
        tensors["shared_tmp_buffer"] = tensors["src"]

    def body(*views):
        if scale is not None:
            asc.set_deq_scale(scale)
        for name, view in zip(tensors, views, strict=True):
            args[name] = view.reinterpret_cast(as_dtype(tensors[name]["dtype"]))
        issue(row["api"], args)

    result = run(body, *map(packed, tensors.values()), saturate=saturate)[0]
    if output["dtype"] == "int4":
        return np.stack([result << 4, result], 1).ravel().view(np.int8) >> 4
    return result


def copy_result(row):
    args, src, dst = row["args"], array(row["inputs"]["src"]), array(row["outputs"]["dst"]) * 0
    bursts = asc.DataCopyExtParams(
        *(args[n] for n in ("block_count", "block_len", "src_stride", "dst_stride"))
    )

    @asc.kernel
    def kernel(x, y):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 16384)
        local = buffer.get(x.dtype)
        if args["direction"] == "UB->GM":
            asc.data_copy(local, x, src.size)
            asc.data_copy_pad(y, local, bursts)
        else:
            pad = [args[n] for n in ("is_pad", "left_padding", "right_padding", "padding_value")]
            asc.data_copy_pad(local, x, bursts, asc.DataCopyPadExtParams(*pad))
            asc.data_copy(y, local, dst.size)

    ae.launch(kernel, [src, dst], block_dim=1, python=True, checks="basic")
    return dst


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["api"])
def test_example(row):
    output = row["outputs"]["dst"]
    checked = np.flatnonzero([value is not None for value in output["values"]])
    actual = (copy_result if row["api"] == "DataCopyPad" else vector_result)(row)[checked]
    expected = array(output)[checked]
    if not row["exact"]:
        codes = [v.view(f"i{v.itemsize}").astype(np.int64) for v in (actual, expected)]
        near = (abs(codes[0] - codes[1]) <= row["ulp"]) & np.isfinite(expected)
        actual = np.where(near, expected, actual)
    assert_same(actual, expected)
