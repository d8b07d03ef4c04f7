"""The table of all instructions. The manual, the refusals and the front ends follow it.

It is read from three lists: `basic_api.py`, `library/topics/` and `registers/topics/`.
"""

from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from typing import Any, NamedTuple, get_args

from aicore_emu.isa import basic_api, unemulated
from aicore_emu.isa.debugging import dump_tensor, fail_assertion, print_text
from aicore_emu.isa.dma.loop_mode import repeat_copy, reset_loop_mode, set_loop_mode
from aicore_emu.isa.dma.nddma import begin_nd_dma, drop_nd_dma_cache
from aicore_emu.isa.dma.scalar_atomics import update_element
from aicore_emu.isa.dma.unaligned import copy_box, copy_compact
from aicore_emu.isa.library import topics
from aicore_emu.isa.library.scratch import discard, spare_ub
from aicore_emu.isa.memory.custom_pools import place_in_pool, pool_start
from aicore_emu.isa.memory.pointers import (
    argument_name,
    count_iterations,
    element_address,
    global_at,
    size_never_given,
    step_pointer,
    tensor_at,
    tiling_data,
)
from aicore_emu.isa.refusals import refuse
from aicore_emu.isa.registers import topics as register_topics
from aicore_emu.isa.scalar.conversions import cast_bits
from aicore_emu.isa.scalar.elements import load_bits, store_bits
from aicore_emu.isa.scalar.registers import read_register
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.isa.system import end
from aicore_emu.isa.vector.select import select_by_address
from aicore_emu.jit import words
from aicore_emu.machine.forms import Form
from aicore_emu.machine.hardware import TemplateArgument
from aicore_emu.machine.instruction import Instruction


def _with_methods(named: Mapping[str, Any]) -> dict[str, Instruction[Any]]:
    methods = {
        owner if name == "create" else f"{owner}.{name}": member
        for owner, cls in named.items()
        if isinstance(cls, type)
        for name, member in vars(cls).items()
    }
    return {name: one for name, one in {**named, **methods}.items() if isinstance(one, Instruction)}


_BASIC = vars(basic_api).values()
_TYPES = sorted(
    {one for one in _BASIC if isinstance(one, type)}, key=lambda cls: cls.__name__.lower()
)

FUNCTIONS: tuple[Instruction[Any], ...] = tuple(
    dict.fromkeys(one for one in _BASIC if isinstance(one, Instruction))
)
CLASSES = tuple(cls for cls in _TYPES if _with_methods(vars(cls)))
"""Their instructions are their methods, and `create` is the constructor."""
STRUCTS = tuple(cls for cls in _TYPES if is_dataclass(cls) and cls not in CLASSES)
ENUMS = tuple(cls for cls in _TYPES if issubclass(cls, Enum))
"""Their values are the emulator's own, so another front end must go by the names."""

INTERNAL: tuple[Instruction[Any], ...] = (
    end,
    spare_ub,
    discard,
    order_pipes,
    copy_box,
    copy_compact,
    begin_nd_dma,
    drop_nd_dma_cache,
    set_loop_mode,
    reset_loop_mode,
    repeat_copy,
    update_element,
    count_iterations,
    load_bits,
    store_bits,
    tensor_at,
    global_at,
    pool_start,
    place_in_pool,
    read_register,
    select_by_address,
    step_pointer,
    element_address,
    size_never_given,
    argument_name,
    cast_bits,
    tiling_data,
    refuse,
    print_text,
    dump_tensor,
    fail_assertion,
)
"""Issued for a kernel, which cannot name them."""


class SecondName(NamedTuple):
    """What pyasc, or another release of Ascend C, calls an instruction."""

    name: str
    ascend_c: str
    same_as: str


SECOND_NAMES = (
    SecondName("ascend_is_aic", "ASCEND_IS_AIC", "is_cube_core"),
    SecondName("ascend_is_aiv", "ASCEND_IS_AIV", "is_vector_core"),
    SecondName("broad_cast", "BroadCast", "broadcast"),
    SecondName("cast_dequant", "CastDequant", "cast_deq"),
    SecondName("compares", "Compares", "compare_scalar"),
    SecondName("disable_dma_atomic", "DisableDmaAtomic", "set_atomic_none"),
    SecondName(
        "get_reduce_repeat_max_min_spr", "GetReduceRepeatMaxMinSpr", "get_reduce_max_min_count"
    ),
    SecondName("get_reduce_repeat_sum_spr", "GetReduceRepeatSumSpr", "get_acc_val"),
    SecondName("init_const_value", "InitConstValue", "fill"),
    SecondName("mul_add_relu", "MulAddRelu", "fused_mul_add_relu"),
)

UNEMULATED = tuple(unemulated.listed())


INSTRUCTIONS = _with_methods(
    {one.name: one for one in FUNCTIONS} | {cls.__name__: cls for cls in CLASSES}
)
"""All that a kernel can call, by the name in `lang`, such as `add`, `TQue` or `TQue.enque`."""


def library_calls() -> dict[str, Instruction[Any]]:
    """By the name in `lang.adv`. One that starts with an underscore is for C++ alone."""
    return _with_methods(topics.listed())


def register_calls() -> dict[str, Instruction[Any]]:
    """By the name in `lang.reg`. One that starts with an underscore is for C++ alone."""
    return _with_methods(register_topics.listed())


def library_types() -> list[type]:
    """The enums and the parameter structs of `lang.adv`."""
    public = (one for name, one in topics.listed().items() if not name.startswith("_"))
    return [one for one in public if isinstance(one, type) and not _with_methods(vars(one))]


def template_arguments(form: Form) -> list[str]:
    """The fields that Ascend C takes between angle brackets."""
    fields = words.members(form.cls).items()
    return [name for name, annotation in fields if TemplateArgument() in get_args(annotation)]
