"""Finding a compiler, and building once."""

import copy
import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cpp.builds import cached_build

STORE = """
#include "value.h"
extern "C" __global__ __aicore__ void store(__gm__ int32_t* y) { y[0] = VALUE; }
"""
LAUNCH = """
import logging, sys, numpy as np, aicore_emu as ae
logging.basicConfig(level=logging.INFO, stream=sys.stdout)
y = np.zeros(1, np.int32)
ae.launch(ae.cpp_kernel(sys.argv[1]), [y], block_dim=1, checks="basic")
print("stored", y[0])
"""


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / 'a "folder" 算子'
    folder.mkdir()
    (folder / "store.cpp").write_text(STORE)
    return folder / "store.cpp"


def stored(kernel):
    y = np.zeros(1, np.int32)
    ae.launch(kernel, [y], block_dim=1, checks="basic")
    return y[0]


def test_every_edit_counts_and_so_does_a_header_that_shadows_another(source, tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 1")
    kernel = ae.cpp_kernel(source, include=[tmp_path])
    assert stored(kernel) == stored(kernel) == 1
    (tmp_path / "value.h").write_text("#define VALUE 2")
    assert stored(kernel) == stored(kernel) == 2
    source.with_name("value.h").write_text("#define VALUE (3 / (y[0]))")
    with pytest.raises(ae.KernelFault) as caught:
        stored(kernel)
    assert caught.value.faults[0].site.file == str(source)
    assert source.read_text() == STORE


def test_a_file_in_another_encoding_has_its_text_in_a_report(source):
    source.with_name("value.h").write_text("#define VALUE (3 / y[0])")
    source.write_bytes(f"// 算子{STORE}".replace("\n", "\r\n").encode("gbk"))
    with pytest.raises(ae.KernelFault) as caught:
        stored(ae.cpp_kernel(source))
    assert caught.value.faults[0].site.text == STORE.splitlines()[-1]


def test_a_moved_kernel_is_not_built_again_and_reports_name_its_new_place(source, tmp_path):
    source.with_name("value.h").write_text(f"#define VALUE ({os.getpid()} / y[0])")
    with pytest.raises(ae.KernelFault):
        stored(ae.cpp_kernel(source))
    moved = source.parent.rename(tmp_path / "moved") / source.name
    done = subprocess.run([sys.executable, "-c", LAUNCH, moved], capture_output=True, text=True)
    assert "compiling store" not in done.stdout
    assert f"{moved}:3" in done.stderr
    with pytest.raises(ae.KernelFault) as caught:  # this process knows the text from elsewhere
        stored(ae.cpp_kernel(moved))
    assert caught.value.faults[0].site.file == str(moved)


def test_a_cache_that_is_no_folder_costs_only_time(source, monkeypatch):
    monkeypatch.setenv("AICORE_EMU_CACHE", str(source))
    built = cached_build(["a"], ".txt", lambda target: target.write_text("built"))
    assert built.read_text() == "built"


def test_a_kernel_that_has_run_can_be_copied_and_a_template_takes_its_defaults(source):
    source.write_text("template <int N = 7> __global__ void store(__gm__ int* y) { *y = N; }")
    kernel = ae.cpp_kernel(source, include=None)
    assert stored(kernel) == stored(copy.deepcopy(kernel)) == 7
    with pytest.raises(ae.EmulatorError, match="leaves is a tuple"):
        ae.cpp_kernel(source, leaves="scale")


def test_processes_that_start_together_build_once(source):
    source.with_name("value.h").write_text(f"#define VALUE {os.getpid()}")
    command = [sys.executable, "-c", LAUNCH, source]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    printed = "".join(process.communicate(timeout=300)[0] for process in processes)
    assert printed.count(f"stored {os.getpid()}") == 2
    assert printed.count("compiling store;") == 1


def test_the_compiler_of_the_extra_builds_kernels(source, monkeypatch):
    monkeypatch.setenv("AICORE_EMU_CLANG", "ziglang")
    source.with_name("value.h").write_text("#define VALUE (__clang_major__ + EXTRA)")
    version = subprocess.check_output([sys.executable, "-m", "ziglang", "clang", "-dumpversion"])
    assert stored(ae.cpp_kernel(source, defines={"EXTRA": 100})) == int(version[:2]) + 100


def test_without_a_compiler_the_refusal_says_what_to_install(source, monkeypatch, tmp_path):
    broken = tmp_path / "clang++"
    broken.write_text("#!/bin/sh\necho 'error: too old' >&2; exit 1")
    broken.chmod(0o755)
    monkeypatch.delenv("AICORE_EMU_CLANG", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "ziglang" else find(n))
    with pytest.raises(ae.EmulatorError, match=r"(?s)clang 17 or later.*\[cpp\].*too old"):
        stored(ae.cpp_kernel(source))
    assert ae.run("dynamic_quant", {"x": np.ones((2, 64), np.float16)}).outputs["y"].max() == 127
