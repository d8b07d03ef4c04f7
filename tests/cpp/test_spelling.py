"""Reports on C++ kernels use the names of Ascend C."""

import json
import re

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cpp.spelling import in_cpp, instruction_names, text_in_cpp
from aicore_emu.errors import Fault
from aicore_emu.machine.faults import _checks
from tests.support.cpp import faults_of, kernel_from

KERNEL = kernel_from("spelling.cpp", auto_sync=False)
X = np.ones(64, np.float32)


def test_a_race_names_calls_buffers_and_its_repair_in_cpp():
    fault = faults_of(KERNEL, [X, False, 1], block_dim=1, checks="full")[0]
    assert (fault.kind, fault.instruction, fault.buffer) == ("race", "Add", "tile_buffer")
    assert re.search("Add on PIPE_V may .*tile_buffer.* before DataCopy on", fault.message)
    assert "SetFlag<HardEvent::MTE2_V> and WaitFlag<HardEvent::MTE2_V>" in fault.repair


def test_a_field_has_its_cpp_name():
    (fault,) = faults_of(KERNEL, [X, True, 256], block_dim=1)
    assert fault.message.startswith("repeatTime")


def test_traces_and_allocations_have_cpp_names(tmp_path):
    launch = ae.launch(KERNEL, [X, True, 1], block_dim=1, clock=True)
    launch.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {"DataCopy", "Add"} <= {event["name"] for event in events}
    assert [allocation.name for allocation in launch.allocations[0]] == ["tile_buffer"]


@pytest.mark.parametrize(
    ("python", "cpp"),
    [
        ("add pipe_barrier(PipeID.PIPE_V) between", "add PipeBarrier<PIPE_V>() between"),
        ("put sync_all(False) between", "put SyncAll<false>() between"),
        ("enque before each deque", "EnQue before each DeQue"),
        ("pass cmatrix_init_val=False", "set cmatrixInitVal to false"),
        ("copy what the copy reads there", "copy what the copy reads there"),
        (
            "since set_atomic_add at /my work/set_flag/a.cpp:3: Copy(block_len);",
            "since SetAtomicAdd at /my work/set_flag/a.cpp:3: Copy(block_len);",
        ),
    ],
)
def test_phrases(python, cpp):
    assert text_in_cpp(python) == cpp


def test_no_check_keeps_a_python_name_or_option():
    instruction_names()  # loads the library and the register API, and so their checks
    for check in _checks.values():
        said = Fault(
            kind=check.kind,
            severity=check.severity,
            instruction="add",
            message=re.sub(r"\{.*?\}", "1", check.message),
            repair=re.sub(r"\{.*?\}", "1", check.repair),
        )
        text = str(in_cpp(said))
        text = re.sub("cpp_kernel|trans_quant_param|__simd_vf__", "", text)
        assert not re.search(r"[a-z]_[a-z]{2}|steers=|True|False|@kernel", text), text
