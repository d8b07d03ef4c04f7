"""Races and faults of the caches, put into words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aicore_emu.checks.accesses import DIRECT_USES, GmAccess, Use
from aicore_emu.checks.core_races import Race
from aicore_emu.checks.findings import AccessLocation, CheckerFinding, InstructionRef, Problem
from aicore_emu.checks.messages import Region, fault_of, instruction_name
from aicore_emu.checks.races import LATER_THAN_SCALAR_READS
from aicore_emu.checks.scalar_cache import LINE
from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.jit.words import value_class
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.cross_core import spell_cores
from aicore_emu.machine.faults import site_at
from aicore_emu.machine.hardware import Atomic, CoreKind, HardEvent, Memory, PipeID, event_between
from aicore_emu.machine.state import Core

PROBLEMS = (
    Problem.RACE,
    Problem.UNFLUSHED,
    Problem.STALE,
    Problem.STALE_STORE,
    Problem.COPY_IN_DIRTY_LINE,
)
"""The problems that this module's `within_core` describes."""
_CLEAN = "data_cache_clean_and_invalid"
_DROP = "call NdDmaDci between the write, or the sync that follows it, and this copy"
_ATOMIC = range(Use.WRITE + 1, DIRECT_USES)


@value_class
class Layout:
    """The cores of a launch, as far as they decide which barrier works."""

    kinds: Sequence[int]
    """Those of one block's cores."""
    block_dim: int
    physical_blocks: int

    def barrier(self, cores: Sequence[int]) -> str:
        """How to order two lines on these cores."""
        if all(self.kinds[core % len(self.kinds)] != CoreKind.CUBE for core in cores):
            repair = "put sync_all between the two, on every core"
        elif len(self.kinds) > 1:
            repair = (
                "put sync_all(False) between the two, on every core; or, within a block, a "
                "cross-core flag in mode 2, set on the pipe of the earlier one"
            )
        else:
            repair = (
                "put cross_core_set_flag in mode 0, on the pipe of the earlier one, and "
                "cross_core_wait_flag between the two, on every core"
            )
        if self.block_dim > self.physical_blocks:
            return f"lower the block dim to {self.physical_blocks}, and {repair}"
        return repair


def _on_pipe(instruction: InstructionRef) -> str:
    return f"{instruction_name(instruction)} on {PipeID(instruction.pipe)}"


def _atomic_modes(*instructions: InstructionRef) -> Iterator[str]:
    for instruction in instructions:
        if instruction.use in _ATOMIC and instruction.pipe != PipeID.PIPE_S:
            mode = Atomic(instruction.use - Use.WRITE).name.lower()
            yield (
                f"{instruction_name(instruction)} is an atomic {mode}, since set_atomic_{mode} at "
                f"{site_at(instruction.atomic_site)}"
            )
    if any(instruction.use in _ATOMIC for instruction in instructions):
        yield "atomic writes need no order only among those of one kind"


def _repair_between_pipes(first: int, second: int) -> str:
    if first == second:
        return f"add pipe_barrier(PipeID.{PipeID(first)}) between the two"
    event = event_between(first, second)
    if event not in list(HardEvent):
        return "add pipe_barrier(PipeID.PIPE_ALL) between the two; no event joins these pipes"
    return f"add set_flag and wait_flag with HardEvent.{HardEvent(event)} between them"


def _race_message(own: InstructionRef, other: InstructionRef, region: Region) -> str:
    verb = "overwrite" if own.use else "read"
    done = "written" if other.use else "read"
    hazard = f"{'write' if own.use else 'read'} after {'write' if other.use else 'read'}"
    message = f"{hazard}: {_on_pipe(own)} may {verb} {region} before {_on_pipe(other)} has {done}"
    return f"{message} there"


def _cache_message(finding: CheckerFinding, region: Region) -> tuple[str, str]:
    own, other = instruction_name(finding.location.instruction), instruction_name(finding.other)
    lost = f"the whole {LINE} B line is written back, so what the copy wrote is lost"
    after_copy = (
        f"{_repair_between_pipes(finding.other.pipe, PipeID.PIPE_S)}, unless the copy is waited for"
    )
    match finding.problem:
        case Problem.UNFLUSHED:
            message = f"{own} goes to GM for {region}, while a scalar store is still in the cache"
            return message, f"call {_CLEAN} after the store"
        case Problem.COPY_IN_DIRTY_LINE:
            message = f"{own} writes {region}, in a line where {other} has left a scalar store"
            return f"{message} in the cache; {lost}", f"call {_CLEAN} after the store"
        case Problem.STALE_STORE:
            message = f"{own} stores in a cache line that may hold {region} from before {other}"
            repair = f"{after_copy}; then call {_CLEAN} before the store"
            return f"{message} wrote there; {lost}", repair
        case _ if finding.location.instruction.pipe == PipeID.PIPE_MTE2:
            return f"the NDDMA cache may hold {region} from before {other} wrote there", _DROP
        case _:
            message = f"the scalar cache may hold {region} from before {other} wrote there"
            return message, f"call {_CLEAN} before the read"


def within_core(finding: CheckerFinding, core: int) -> Fault:
    own, other, region = finding.location.instruction, finding.other, Region.of(finding.location)
    details, severity = [], Severity.ERROR
    if finding.problem == Problem.RACE:
        kind, message = FaultKind.RACE, _race_message(own, other, region)
        repair, details = (
            _repair_between_pipes(other.pipe, own.pipe),
            list(_atomic_modes(own, other)),
        )
        follows_a_scalar_read = (other.pipe, other.use) == (PipeID.PIPE_S, Use.READ)
        if follows_a_scalar_read and own.pipe in LATER_THAN_SCALAR_READS:
            severity = Severity.WARNING
            details.append("the read has probably ended by then, but nothing promises it")
        elif finding.detail:
            severity = Severity.WARNING
            details.append("this is a poll, so it matters only if the old value ends the loop")
    else:
        kind, (message, repair) = FaultKind.STALE_CACHE, _cache_message(finding, region)
    fault = fault_of(
        kind,
        message,
        core,
        own,
        region,
        count=finding.count,
        other_site=site_at(other.site),
        details=tuple(details),
        repair=repair,
    )
    return replace(fault, severity=severity)


def unflushed_signal(core: Core, writer: int, store: InstructionRef) -> Fault:
    """The core's present instruction polls a word that the writer has not written back."""
    accesses, location = core.accesses[: core.access_count], AccessLocation()
    access = next(each for each in accesses if each.memory == Memory.GM)
    location.point_at(core, access, access.address, access.address + access.extent)
    region = Region.of(location)
    return fault_of(
        FaultKind.STALE_CACHE,
        f"core {core.index} polls {region}, while core {writer} waits with its scalar store still "
        "in its cache",
        core.index,
        location.instruction,
        region,
        other_site=site_at(store.site),
        repair=f"call {_CLEAN} after the store",
    )


def _instruction_of(access: GmAccess) -> InstructionRef:
    return InstructionRef(
        site=access.site,
        form=access.form,
        pipe=access.pipe,
        use=access.use,
        atomic_site=access.atomic_site,
    )


def _repair_between_cores(
    own: GmAccess, other: GmAccess, cores: Sequence[int], layout: Layout
) -> str:
    repair = layout.barrier(cores)
    if any(
        access.pipe == PipeID.PIPE_S and access.use not in (Use.READ, *_ATOMIC)
        for access in (own, other)
    ):
        repair += f"; and call {_CLEAN} right after the scalar store"
    if any(access.pipe == PipeID.PIPE_S and not access.use for access in (own, other)):
        repair += f"; and call {_CLEAN} right before the scalar read"
    return repair


def between_cores(
    race: Race, cores: Sequence[int], name: str, tensor: GlobalMemory, layout: Layout
) -> Fault:
    # The one that is reported comes first: the reader, the scalar store, or the lower core.
    rank: dict[int, int] = {Use.READ: 0, Use.CACHED_READ: 0, Use.UNREFRESHED_READ: 0}
    rank[Use.DIRTY_LINE] = 1
    own, other = sorted(
        map(GmAccess.at, (race.first, race.second)), key=lambda v: (rank.get(v.use, 2), v.core)
    )
    start, stop = race.start, race.stop
    if own.use == Use.DIRTY_LINE:
        start = start // LINE * LINE
        stop = min(start + LINE, tensor.nbytes + tensor.slack)
    region = Region.within(name, tensor, start, stop)
    both = f"cores {min(own.core, other.core)} and {max(own.core, other.core)}"
    kind, repair = FaultKind.CORE_RACE, _repair_between_cores(own, other, cores, layout)
    if own.use == Use.DIRTY_LINE:
        kind = FaultKind.SHARED_CACHE_LINE
        message = (
            f"{both} write within one {LINE} B cache line, {region}; after a scalar store a core"
            " writes back its own copy of the whole line, so values are lost"
        )
        repair = f"give each core aligned {LINE} B of its own, or store with data_copy_pad"
    elif own.use == Use.UNREFRESHED_READ:
        kind, repair = FaultKind.STALE_CACHE, _DROP
        message = f"core {own.core} reads {region} through its NDDMA cache, which it has not"
        message += f" emptied since core {other.core} wrote there"
    elif own.use == Use.CACHED_READ:
        kind, repair = FaultKind.STALE_CACHE, f"call {_CLEAN} between the sync and the read"
        message = f"core {own.core} may have {region} in its cache from before core {other.core}"
        message += " wrote there"
        if own.polls:
            repair = f"call {_CLEAN} in the loop, before each read"
        if own.pipe == PipeID.PIPE_MTE2:
            repair = _DROP
    elif other.use == Use.UNFLUSHED:
        kind, repair = FaultKind.STALE_CACHE, f"call {_CLEAN} between the store and the sync"
        message = f"core {own.core} reads {region}, while core {other.core}'s scalar store may"
        message += " still be in its cache"
    elif own.use == Use.READ:
        message = f"core {own.core} reads {region} and core {other.core} writes there, in no order"
    elif race.same_fill:
        message = f"{both} both fill {region} with the same constant, in no order"
        repair = "let one core fill it, or give each its own part"
    else:
        message = f"{both} both write {region}, in no order"
        if own.use == other.use:
            shares = "check each core's offset and share, and copy exact bytes with data_copy_pad"
            repair = f"{shares}; if both are meant to write there, {repair}"
    details = [f"the other is {_on_pipe(_instruction_of(other))}, on core {other.core}"]
    details += _atomic_modes(_instruction_of(own), _instruction_of(other))
    if len(cores) > 2:
        details.append(f"it concerns {spell_cores(cores)}")
    fault = fault_of(
        kind,
        message,
        own.core,
        _instruction_of(own),
        region,
        cores=tuple(cores),
        count=race.count,
        other_site=site_at(other.site),
        details=tuple(details),
        repair=repair,
    )
    is_probably_safe = race.same_fill or own.use == Use.UNREFRESHED_READ
    return replace(fault, severity=Severity.WARNING) if is_probably_safe else fault
