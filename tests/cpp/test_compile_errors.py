"""What a user reads when C++ cannot be built."""

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cpp.diagnostics import CompileError


def launch(folder, body, ahead=""):
    path = folder / "kernel.cpp"
    path.write_text(
        f'#include "kernel_operator.h"\nusing namespace AscendC;\n{ahead}\n'
        f"__global__ __aicore__ void kernel(GM_ADDR x) {{\nLocalTensor<float> a;\n{body}\n}}\n"
    )
    ae.launch(ae.cpp_kernel(path), [np.zeros(8, np.float32)], block_dim=1)


def refusal(folder, body, ahead=""):
    with pytest.raises(CompileError) as caught:
        launch(folder, body, ahead)
    return caught.value


def test_all_that_is_lacking_is_named_at_once(tmp_path):
    ahead = """#include "simt_api/asc_simt.h"
        template <typename T> void Unused(T a) { PhiloxRandom(a); }
        template <typename T> void Hypot(T) {}"""
    body = "PhiloxRandom(a, a);\nAscendC::Simt::VF_CALL<f>(1);\nHypot(a);\na.Polish();"
    error = refusal(tmp_path, body, ahead)
    lacking = {"PhiloxRandom", "Simt", "LocalTensor::Polish", "simt_api/asc_simt.h"}
    assert set(error.unemulated) == lacking
    assert (
        f"PhiloxRandom is not emulated\n  at {tmp_path}/kernel.cpp:8: PhiloxRandom(a, a);"
        in str(error)
    )


def test_a_header_of_the_vendors_that_is_not_used_does_no_harm(tmp_path):
    launch(tmp_path, "", '#include "lib/hccl/hccl.h"\n#include "kernel_operator_made_up_intf.h"')


def test_a_host_function_that_launches_the_kernel_is_passed_over(tmp_path):
    host = "void Host(uint8_t* x, void* stream) { kernel<<<8, nullptr,\nstream>>>(x); }"
    error = refusal(tmp_path, "}\n" + host + "\nvoid Later() { typo = 1;")
    assert str(error).splitlines()[1:] == [
        "use of undeclared identifier 'typo'",
        f"  at {tmp_path}/kernel.cpp:9: void Later() {{ typo = 1;",
    ]


def test_only_the_first_errors_are_shown(tmp_path):
    error = refusal(tmp_path, "\n".join(f"typo{number} = 1;" for number in range(20)))
    lines = str(error).splitlines()
    assert lines[1:3] == [
        "use of undeclared identifier 'typo0'",
        f"  at {tmp_path}/kernel.cpp:6: typo0 = 1;",
    ]
    assert (len(lines), lines[-1], error.unemulated) == (12, "and 15 more errors", ())


@pytest.mark.parametrize(
    ("ahead", "body", "words", "line"),
    [
        ("", "a.SetValue(0, a);", "'float'", 6),  # fails inside our header
        ("", "Add(a);", "no matching function for call to 'Add'", 6),
        ('#include "my_tiling.h"', "", "there is no header my_tiling.h", 3),
        ("", "LocalTensor<DTYPE_X> b;\nAbs(b, b, 8);", "DTYPE_X is not defined", 6),
        ("", "GET_TILING_DATA(data, x);", "REGISTER_TILING_DEFAULT", 6),
        ("struct Op { void Run(); };", "Op().Run();", "Op::Run is declared but never defined", 6),
    ],
)
def test_the_cause_is_told_at_the_users_line(tmp_path, ahead, body, words, line):
    _, cause, place, *notes = str(refusal(tmp_path, body, ahead)).splitlines()
    assert words in cause
    assert place.startswith(f"  at {tmp_path}/kernel.cpp:{line}: ")
    assert all(note.startswith("  candidate") for note in notes)
