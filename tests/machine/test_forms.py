"""What guards the authors of instructions, and callers that were compiled for another table."""

import ctypes
from dataclasses import dataclass, make_dataclass

import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import Named
from aicore_emu.jit.cache import Entry
from aicore_emu.machine.forms import Form, Variant
from aicore_emu.machine.hardware import Operand, Range
from aicore_emu.machine.instruction import Instruction, current_core
from aicore_emu.machine.record import Record
from aicore_emu.machine.state import MAX_ACCESSES, MAX_SYNCS, Core, SyncKind
from support.faults import faults, filled, only


def form_id(fields, returns=None):
    return Form("call", make_dataclass("Op", fields, frozen=True), None, returns).id


def test_an_id_changes_with_the_meaning_of_any_word():
    layouts = [
        [("a", int)],
        [("b", int)],
        [("a", float)],
        [("a", int), ("b", int)],
        [("a", Named("Mode", "X Y"))],
        [("a", Named("Mode", "Y X"))],
        [("a", make_dataclass("Inner", [("x", int)], frozen=True))],
        [("a", make_dataclass("Inner", [("x", bool)], frozen=True))],
    ]
    ids = [*map(form_id, layouts), form_id(layouts[0], float)]
    assert len(set(ids)) == len(ids)
    assert form_id([("a", int)]) == ids[0]


def test_the_record_is_small_and_starts_the_core():
    assert ctypes.sizeof(Record) < 2048
    assert Core.issue.offset == 0
    assert Core.index.offset == ctypes.sizeof(Record)


@pytest.mark.parametrize("field", ["key", "form"])
def test_a_record_that_does_not_fit_the_table_is_refused(field):
    def kernel():
        asc.get_block_idx()
        core = current_core.get()
        core.key += 1
        core.form += field == "form"
        Entry(core.issue)(ctypes.addressof(core))

    with pytest.raises(ae.EmulatorError, match="does not fit the instruction table"):
        faults(kernel)


@dataclass(frozen=True)
class Greedy:
    tensor: Operand
    accesses: int
    syncs: int

    def plan(self, core):
        for _ in range(self.accesses):
            core.touch(self.tensor, False, 32)
        for _ in range(self.syncs):
            core.sync(SyncKind.BARRIER, 1)


def test_a_plan_cannot_outgrow_the_core():
    greedy = Instruction("greedy", "", "", Greedy)

    def kernel(accesses, syncs):
        greedy(filled(8), accesses, syncs)

    assert faults(kernel, MAX_ACCESSES, MAX_SYNCS) == []
    assert "more accesses" in only(faults(kernel, MAX_ACCESSES + 1, 0), "kernel-error").message
    assert "more syncs" in only(faults(kernel, 0, MAX_SYNCS + 1), "kernel-error").message


def test_a_range_for_no_field_is_refused():
    variant = Variant(ranges={"acesses": Range(0, 1)})
    misspelt = Instruction("misspelt", "", "", Greedy, decode=lambda _: variant)
    with pytest.raises(KeyError, match="acesses"):
        faults(lambda: misspelt(filled(8), 0, 0))
