import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import PipeID
from support import faults as support
from support.faults import only

PIPE = PipeID.PIPE_MTE3


def faults(function, *arguments, **options):
    return support.faults(function, *arguments, **{"cores": "mixed", "checks": "basic", **options})


def name():
    return ("c" if asc.is_cube_core() else "v") + str(asc.get_block_idx())


@pytest.mark.parametrize(
    ("mode", "waiter", "setters"),
    [
        (0, "v0", {"v0", "v1", "v2", "v3"}),
        (0, "c0", {"c0", "c1"}),
        (1, "v2", {"v2", "v3"}),
        (2, "c0", {"v0", "v1"}),
        (2, "v3", {"c1"}),
    ],
)
def test_a_wait_needs_every_set_of_its_mode(mode, waiter, setters):
    def kernel():
        if name() in setting:
            asc.cross_core_set_flag(5, mode, PIPE)
            log.append(name())
        if name() == waiter:
            asc.cross_core_wait_flag(5)
            log.append("woken")

    setting, log = setters, []
    assert {fault.kind for fault in faults(kernel, blocks=2)} <= {"flag-left-set"}
    assert (set(log[:-1]), log[-1]) == (setters, "woken")
    for missing in setters:
        setting = setters - {missing}
        fault = only(faults(kernel, blocks=2), "deadlock", at="cross_core_wait_flag")
        assert "cross-core flag 5" in str(fault)


@asc.kernel(cores="mixed")
def bursts(sets, waits, rounds):
    for _ in range(rounds):
        if asc.is_cube_core():
            for _ in range(sets):
                asc.cross_core_set_flag(0, 2, PipeID.PIPE_FIX)
            asc.cross_core_wait_flag(1)
        else:
            for _ in range(waits):
                asc.cross_core_wait_flag(0)
            asc.cross_core_set_flag(1, 2, PIPE)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_verdicts_do_not_depend_on_threads(threads):
    def launch(*counts):
        return ae.launch(bursts, counts, block_dim=5, threads=threads, checks="basic").faults

    assert not launch(15, 15, 4)
    only(launch(3, 2, 2), "flag-left-set", at="set_flag(0", severity="warning")
    for counts, kind in (((16, 16, 1), "flag-overflow"), ((2, 3, 1), "deadlock")):
        with pytest.raises(ae.KernelFault) as caught:
            launch(*counts)
        assert only(caught.value.faults, kind).core == 0


def test_a_dry_run_waits_too():
    with pytest.raises(ae.KernelFault, match="for ever"):
        ae.launch(bursts, (1, 2, 1), block_dim=1, dry=True)


@pytest.mark.parametrize("signalled", [False, True])
def test_a_flag_orders_gm_between_cores(signalled):
    def kernel(source, shared):
        pipe, l1, ub = asc.TPipe(), asc.TBuf(asc.TPosition.A1), asc.TBuf()
        pipe.init_buffer(l1, 32)
        pipe.init_buffer(ub, 32)
        asc.preload(l1.get(asc.float32), source, 8)
        asc.data_copy(shared, l1.get(asc.float32), 8)
        if signalled and asc.is_cube_core():
            asc.cross_core_set_flag(0, 2, PIPE)
        elif signalled:
            asc.cross_core_wait_flag(0)
        asc.data_copy(ub.get(asc.float32), shared, 8)

    found = faults(kernel, support.floats(8), np.zeros(8, np.float32), checks="full")
    assert bool(found) != signalled, found


@pytest.mark.parametrize(
    ("arguments", "options", "kind"),
    [
        ((16, 0, PIPE), {}, "field-range"),
        ((0, 4, PIPE), {}, "field-range"),
        ((0, 4, PIPE), {"soc": "950"}, "not-emulated"),
        ((0, 0, PipeID.PIPE_S), {}, "not-on-chip"),
        ((0, 0, PIPE), {"soc": "310P3"}, "not-on-chip"),
        ((0, 1, PIPE), {}, "not-on-chip"),
        ((0, 2, PIPE), {"cores": "vector"}, "deadlock"),
        ((0, 0, PIPE), {"blocks": 25}, "deadlock"),
    ],
)
def test_refusals(arguments, options, kind):
    only(faults(lambda: asc.cross_core_set_flag(*arguments), **options), kind)


def test_sync_all_has_ids_of_its_own():
    def kernel():
        asc.cross_core_set_flag(12, 0, PIPE)
        asc.cross_core_wait_flag(12)
        asc.sync_all()

    only(faults(kernel, cores="vector", blocks=2), "flag-set-twice", severity="warning")
