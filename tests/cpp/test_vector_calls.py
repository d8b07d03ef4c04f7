"""Each C++ overload of a vector call issues the record that the same call from Python does."""

import ctypes
from types import SimpleNamespace

import pytest

import aicore_emu as ae
from aicore_emu import lang as ac
from aicore_emu.isa import table
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.library.global_fill import FillGlobal
from aicore_emu.isa.library.signals import Barrier, Signal, Turns
from aicore_emu.jit import words
from aicore_emu.machine.state import Core
from aicore_emu.runtime import launch
from support.cpp import faults_of, kernel_from

VECTOR_FORMS = {
    form.id: form
    for instruction in table.INSTRUCTIONS.values()
    for form in instruction.forms
    if form.cls.__module__.startswith(("aicore_emu.isa.vector.", "aicore_emu.isa.library."))
    # A GlobalTensor's record states no end in C++, so these are compared by their values.
    and not issubclass(form.cls, (FillGlobal, Barrier, Signal, Turns))
}
BITS = (5, 9)
THREE = Number(3.0, 0)  # C++ leaves out the whole part, which float operands do not use
UNARY, BINARY = ac.UnaryRepeatParams(2, 3, 4, 5), ac.BinaryRepeatParams(2, 3, 4, 5, 6, 7)
UNSET = {"is_set_mask": False}


def arithmetic(a, b, c):
    for call in (ac.abs, ac.exp, ac.ln, ac.bitwise_not, ac.reciprocal, ac.relu, ac.rsqrt, ac.sqrt):
        call(a, b, 100)
        call(a, b, 50, 2, UNARY)
        call(a, b, BITS, 2, UNARY, **UNSET)
    fused = ac.fused_mul_add, ac.fused_mul_add_relu, ac.fused_mul_add_relu
    rest = ac.max, ac.min, ac.mul, ac.bitwise_or, ac.sub, ac.sub_relu
    for call in (ac.add, ac.add_relu, ac.bitwise_and, ac.div, *fused, *rest):
        call(a, b, c, 100)
        call(a, b, c, 50, 2, BINARY)
        call(a, b, c, BITS, 2, BINARY, **UNSET)
    ac.div(a, b, c, 100)
    ac.exp(a, b, 0, 2, UNARY, **UNSET)
    floats = a.reinterpret_cast(ac.float32)
    for mask in ((5, 0), (5, 0), BITS):
        ac.abs(floats, floats, mask, 2, UNARY)
    ac.abs(a, a, BITS, 2, UNARY)


def operators(a, b, c):
    for call in (ac.add, ac.sub, ac.mul, ac.div, ac.bitwise_and, ac.bitwise_or):
        call(a, b, c, 512)
    for mode in ac.CMPMODE:
        ac.compare(a.reinterpret_cast(ac.uint8), b, c, mode, 512)


def scalars(a, b, c):
    shorts = a.reinterpret_cast(ac.int16), b.reinterpret_cast(ac.int16)
    on_halves = ac.adds, ac.divs, ac.leaky_relu, ac.maxs, ac.mins, ac.muls, ac.subs
    for call in (*on_halves, ac.shift_left, ac.shift_right):
        operands = (a, b, THREE) if call in on_halves else (*shorts, 3)
        call(*operands, 100)
        call(*operands, 100, **UNSET)
        call(*operands, 100, **UNSET)
        call(*operands, 50, 2, UNARY)
        call(*operands, BITS, 2, UNARY, **UNSET)
        call(*operands, BITS, 2, UNARY, **UNSET)
    ac.shift_right(*shorts, 3, 50, 2, UNARY, round_en=True)
    for call in (ac.adds, ac.maxs, ac.mins, ac.muls):
        call(a, b, THREE, 100)
        call(a, b, THREE, BITS, 2, UNARY, **UNSET)


def mixed_types(a, b, c):
    wide = a.reinterpret_cast(ac.float32)
    ac.cast(wide, b, ac.RoundMode.CAST_NONE, 100)
    ac.cast(b, wide, ac.RoundMode.CAST_ODD, 50, 2, UNARY)
    ac.cast(wide, b, ac.RoundMode.CAST_NONE, BITS, 2, UNARY, **UNSET)
    integers = b.reinterpret_cast(ac.int32), c.reinterpret_cast(ac.int32)
    narrowing = ac.add_relu_cast, ac.sub_relu_cast, ac.mul_cast
    for call, operands, strides in [
        (ac.axpy, (wide, b, THREE), UNARY),
        (ac.mul_add_dst, (wide, b, c), BINARY),
        *((call, (a, wide, wide), BINARY) for call in narrowing),
        (ac.add_deq_relu, (a, *integers), BINARY),
    ]:
        call(*operands, 100)
        call(*operands, 50, 2, strides)
        call(*operands, BITS, 2, strides, **UNSET)
    ac.add_deq_relu(a, *integers, BITS, 2, BINARY, **UNSET)


def reductions(a, b, c):
    for call in (ac.reduce_max, ac.reduce_min):
        call(a, b, c, 100)
        call(a, b, c, 100, cal_index=True)
        call(a, b, c, 50, 2, 7)
        call(a, b, c, BITS, 2, 7, cal_index=True)
    for call in (ac.whole_reduce_max, ac.whole_reduce_min):
        for _spelling in range(2):
            call(a, b, 50, 2, 3, 4, 5)
            call(a, b, BITS, 2, 3, 4, 5, ac.ReduceOrder.ORDER_ONLY_INDEX, **UNSET)
    for call in (ac.block_reduce_max, ac.block_reduce_min, ac.block_reduce_sum, ac.pair_reduce_sum):
        for _spelling in range(2):
            call(a, b, 2, 50, 3, 4, 5)
            call(a, b, 2, BITS, 3, 4, 5, **UNSET)
    for _spelling in range(3):
        ac.whole_reduce_sum(a, b, 50, 2, 3, 4, 5)
    ac.whole_reduce_sum(a, b, BITS, 2, 3, 4, 5, **UNSET)
    ac.reduce_sum(a, b, c, 100)
    ac.reduce_sum(a, b, c, 50, 2, 7)
    ac.reduce_sum(a, b, c, BITS, 2, 7)
    for _spelling in range(2):
        ac.get_acc_val()


def choices(a, b, c):
    flags = a.reinterpret_cast(ac.uint8)
    ac.compare(flags, b, c, ac.CMPMODE.LE, 128)
    ac.compare(flags, b, c, ac.CMPMODE.LE, 50, 2, BINARY)
    ac.compare(flags, b, c, ac.CMPMODE.LE, BITS, 2, BINARY, **UNSET)
    for _spelling in range(3):
        ac.compare_scalar(flags, b, THREE, ac.CMPMODE.LE, 128)
    for _spelling in range(3):
        ac.compare_scalar(flags, b, THREE, ac.CMPMODE.LT, BITS, 2, UNARY, **UNSET)
    ac.compare(b, c, ac.CMPMODE.GE, 50, BINARY)
    ac.compare(b, c, ac.CMPMODE.GE, BITS, BINARY, **UNSET)
    ac.get_cmp_mask(a)
    ac.set_cmp_mask(a)
    ac.select(a, b, c, 2, BINARY, sel_mode=ac.SelMode.VSEL_CMPMASK_SPR)
    ac.select(b, flags, c, 2, BINARY)
    ac.select(b, flags, b, c, ac.SelMode.VSEL_CMPMASK_SPR, 100)
    ac.select(b, flags, b, c, ac.SelMode.VSEL_TENSOR_TENSOR_MODE, BITS, 2, BINARY)
    ac.select(b, flags, c, THREE, ac.SelMode.VSEL_TENSOR_SCALAR_MODE, 100)
    ac.select(b, flags, c, THREE, ac.SelMode.VSEL_TENSOR_SCALAR_MODE, 50, 2, BINARY)


def moves(a, b, c):
    ac.duplicate(a, THREE, 100)
    ac.duplicate(a, THREE, 50, 2, 3, 4)
    ac.duplicate(a, THREE, BITS, 2, 3, 4, **UNSET)
    ac.create_vec_index(a, THREE, 100)
    ac.create_vec_index(a, THREE, BITS, 2, 3, 4)
    ac.brcb(a, b, 2, ac.BrcbRepeatParams(3, 4))
    ac.copy(a, b, 50, 2, ac.CopyRepeatParams(2, 3, 4, 5))
    ac.copy(a, b, BITS, 2, ac.CopyRepeatParams(2, 3, 4, 5), **UNSET)
    ac.gather(a, b, c.reinterpret_cast(ac.uint32), 32, 100)
    ac.gather(a, b, c.reinterpret_cast(ac.uint32), 32, BITS, 2, 7)
    ac.gather_mask(a, b, 2, True, 100, ac.GatherMaskParams(2, 3, 4, 5))
    ac.gather_mask(a, b, c.reinterpret_cast(ac.uint16), False, 0, ac.GatherMaskParams(2, 3, 4, 5))
    ac.transpose(a, b)
    ac.trans_data_to_5hd(
        tuple(a[16 * row :] for row in range(16)),
        tuple(b[32 * (15 - row) :] for row in range(16)),
        ac.TransDataTo5HDParams(True, False, 2, 3, 4),
    )
    for _spelling in range(2):
        ac.broadcast(a, b, (4, 16), (4, 1), axis=1)
    ac.broadcast(a, b, (16,), (1,), c.reinterpret_cast(ac.uint8), axis=0)
    for _spelling in range(2):
        ac.arith_progression(a, THREE, Number(2.0, 0), 100)


def records(a, b, c):
    indices = c.reinterpret_cast(ac.uint32)
    ac.sort32(a, b, indices, 2)
    for merge in (ac.mrg_sort, ac.mrg_sort4):
        lists = ac.MrgSortSrcList(b, c, b[32:], c[64:])
        merge(a, lists, ac.MrgSort4Info((2, 3, 4, 5), True, 0b111, 6))
    ac.get_mrg_sort_result()
    ac.rp_sort16(a, b, 2)
    ac.proposal_concat(a, b, 2, 3)
    ac.proposal_extract(a, b, 2, 3)
    ac.gatherb(a, b, indices, 2, ac.GatherRepeatParams(3, 4))
    ac.get_reduce_max_min_count()
    narrow, wide = a.reinterpret_cast(ac.int8), b.reinterpret_cast(ac.int16)
    ac.cast_deq(narrow, wide, 100, is_vec_deq=False)
    ac.cast_deq(narrow, wide, BITS, 2, UNARY, half_block=False, **UNSET)


PARTS = arithmetic, operators, scalars, mixed_types, reductions, choices, moves, records


@ac.kernel
def from_python(part):
    pipe = ac.TPipe()
    buffers = [ac.TBuf() for _ in range(3)]
    for buffer in buffers:
        pipe.init_buffer(buffer, 1024)
    PARTS[part](*(buffer.get(ac.float16) for buffer in buffers))


@pytest.fixture(scope="module")
def from_cpp():
    return kernel_from("vector_calls.cpp")


@pytest.fixture
def records_of(monkeypatch):
    """Launches a kernel, and lists its vector instructions in place of running them."""
    issue_type = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
    issue, records = issue_type(launch._compiled_issue().address), []

    @issue_type
    def record_or_issue(address):
        core = Core.at(address)
        form = VECTOR_FORMS.get(core.form)
        if form is None:
            return issue(address)
        records.append((form.name, form.id, core.key, core.operands[: len(words.words(form.cls))]))
        return None

    recorder = SimpleNamespace(address=ctypes.cast(record_or_issue, ctypes.c_void_p).value)
    monkeypatch.setattr(launch, "_compiled_issue", lambda: recorder)

    def run(kernel, part, **options):
        records.clear()
        ae.launch(kernel, [part], block_dim=1, checks="basic", **options)
        return list(records)

    yield run  # noqa: PT022 (this frame keeps the callback alive)


@pytest.mark.parametrize("part", range(len(PARTS)), ids=[part.__name__ for part in PARTS])
def test_cpp_issues_what_python_does(records_of, from_cpp, part):
    expected = records_of(from_python, part, python=True)
    assert expected
    assert records_of(from_cpp, part) == expected


def test_every_form_has_a_cpp_call(records_of, from_cpp):
    issued = {record[1] for part in range(len(PARTS)) for record in records_of(from_cpp, part)}
    missing = [form for form in VECTOR_FORMS.values() if form.id not in issued]
    assert [f"{form.name}: {form.cls.__name__}" for form in missing] == []


@pytest.mark.parametrize(
    ("which", "name"),
    list(
        enumerate(
            [
                "Div with a mask, and an algo that keeps subnormal numbers",
                "Subs with a mask, and the scalar first",
                "Adds with a mask, and its scalar in a tensor",
                "Compares with its scalar in a tensor",
                "Select with the scalar first",
                "Transpose with TransposeParamsExt",
            ]
        )
    ),
)
def test_an_overload_that_the_machine_lacks_is_refused_by_name(from_cpp, which, name):
    (fault,) = faults_of(from_cpp, [100 + which], block_dim=1, checks="basic")
    assert fault.kind == "not-emulated"
    assert name in fault.message
