"""The table of instructions, against what `isa` defines and what `lang` exports."""

import importlib
import inspect
import pkgutil
from enum import Enum

import aicore_emu.lang as asc
from aicore_emu import isa
from aicore_emu.isa import table
from aicore_emu.isa.library import topics
from aicore_emu.jit import words
from aicore_emu.lang.missing import Unemulated
from aicore_emu.machine.instruction import Instruction


def instructions_in(namespace):
    values = list(vars(namespace).values())
    values += [member for cls in values if inspect.isclass(cls) for member in vars(cls).values()]
    return {v for v in values if isinstance(v, Instruction) and not isinstance(v, Unemulated)}


def test_the_table_has_every_instruction():
    modules = pkgutil.walk_packages(isa.__path__, f"{isa.__name__}.")
    defined = set().union(*(instructions_in(importlib.import_module(m.name)) for m in modules))
    unlisted = defined - {*table.INSTRUCTIONS.values(), *table.INTERNAL}
    # A step of a library call has no name in Ascend C.
    unlisted -= {*table.library_calls().values(), *table.register_calls().values()}
    assert not [one for one in unlisted if one.ascend_c]
    assert defined >= {*table.INSTRUCTIONS.values(), *table.INTERNAL}


def test_adv_exports_every_topic():
    listed = {name: one for name, one in topics.listed().items() if not name.startswith("_")}
    assert {name: one for name, one in vars(asc.adv).items() if not name.startswith("_")} == listed


def test_the_language_exports_the_tables_instructions_and_no_others():
    listed = {one.name: one for one in table.FUNCTIONS}
    listed |= {second.name: listed[second.same_as] for second in table.SECOND_NAMES}
    assert {k: v for k, v in vars(asc).items() if isinstance(v, Instruction)} == listed
    assert instructions_in(asc) == set(table.INSTRUCTIONS.values())


def test_the_language_exports_the_tables_types_and_no_others():
    classes = filter(inspect.isclass, vars(asc).values())
    exported = {cls for cls in classes if issubclass(cls, Enum) or words.is_value_class(cls)}
    assert exported - {asc.Tile, asc.Lanes} == {*table.STRUCTS, *table.ENUMS, *table.CLASSES}


def test_an_instruction_says_how_ascend_c_spells_it():
    alloc = table.INSTRUCTIONS["TQue.alloc_tensor"]
    assert (alloc.ascend_c_name, asc.add.ascend_c_name) == ("AllocTensor", "Add")
    assert table.template_arguments(asc.wait_flag.forms[0]) == ["event"]
    spelt = {name for missing in table.UNEMULATED for name in missing.ascend_c_names}
    assert {"GetSFFValue", "Conv2D", "LoadData3DParamsV1"} <= spelt


def test_is_set_mask_is_always_a_template_argument():
    for instruction in table.FUNCTIONS:
        for form in instruction.forms:
            if "is_set_mask" in words.members(form.cls):
                assert "is_set_mask" in table.template_arguments(form), form
