"""Everything that one core holds."""

from enum import IntEnum
from typing import Annotated

from aicore_emu.dtypes import Named, bytes_of
from aicore_emu.jit.primitives import Halt, call_native, cold
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.figures import Figures
from aicore_emu.machine.hardware import BLOCK, EVENT_IDS, MUTEX_IDS, Operand, PipeID
from aicore_emu.machine.record import Record

MAX_TENSORS = 64
MAX_BUFFERS = 256
"""GM tensors, then local buffers and their regions."""
MAX_QUEUES = 128
MAX_ACCESSES = 40
COMPARE_MASK_BITS = 128
MAX_SYNCS = 160
MAX_FINDINGS = 64
MAX_ALLOCATIONS = 512
MAX_OBSERVERS = 4
MAX_KNOWN_RANGES = 64
MAX_L0C_FRACTALS = 256
KEPT_WORDS = 32
KEPT_OPERANDS = 3
KERNEL_IDS = 16
"""The cross-core flags that a kernel may name."""
CROSS_IDS = KERNEL_IDS + 2
"""Each of the last two joins one vector core with its cube core. See `machine.letters`."""
MATMUL_WORDS = 2048
CROSS_MODES = 3
ABSENT = -1
"""The generation of a GM tensor that was not given."""
NOWHERE = -1
"""The buffer of a C++ tensor that is unset, or whose pointer leads to no tensor."""
POISON = 0xFF
"""What fresh local memory holds: NaN in every float type, and -1."""


class BufferState(Named):
    FIXED = 0
    """A GM tensor, a TBuf or a region: never freed."""
    FREE = 1
    HELD = 2
    ENQUEUED = 3
    POOL = 4
    """A TBufPool, in which other buffers lie."""
    SPAN = 5
    """A stretch of a memory that only its views give bounds to, as the spare UB."""


@struct
class ByteRange(Struct):
    start: int
    stop: int


@struct
class Buffer(Struct):
    memory: int
    start: int
    stop: int
    generation: int
    host: int
    """Where address 0 of its memory lies on the host. 0 for a GM tensor in a dry run."""
    slack: int
    pages: int
    """For a GM tensor: 0, or the address of the `pages` of a `LazyZeros`."""
    symbols: Annotated[list[int], 2]
    """For a global of the kernel's own in GM, its `KernelGlobal.addresses`."""
    read_only: bool
    outdated: bool
    """For a GM tensor in a dry run: the core has written to it, which a dry run leaves out."""
    touched: ByteRange
    """For a GM tensor: from the lowest byte that the core has touched to the highest."""
    state: int
    queue: int
    parent: int
    """The buffer that a region is cut from, or the memory that GM tensors share; else -1."""
    ticket: int
    """Its place in the queue's order."""
    was_dequeued: bool
    """Since it was allocated."""
    flag: int
    """`event * 8 + id` of the flag that its queue has set for it, or -1."""
    name: int
    site: int
    taken_site: int
    freed_site: int
    freed_generation: int
    """That of the tensor which was freed last."""


def holds_data(buffer: Buffer) -> bool:
    """Whether the kernel has a claim on each of its bytes."""
    state = buffer.state
    return state == BufferState.FIXED or state == BufferState.HELD or state == BufferState.ENQUEUED


@struct
class Queue(Struct):
    """A TQue, a TBuf, a TBufPool or a LocalMemAllocator."""

    position: int
    memory: int
    ready_event: int
    depth: int
    first: int
    count: int
    """Its buffers; none before `init_buffer`."""
    next: int
    enqueued: int
    dequeued: int
    pool: int
    """The TBufPool that its buffers lie in, or -1."""
    taken: int
    """The bytes that a pool or an allocator has handed out."""
    retired: bool
    """Whether its pipe or pool has been reset since it got its buffers."""
    name: int
    site: int


@struct
class Access(Struct):
    """The bytes of one operand that an instruction touches.

    They are `planes` times `rows` rows. A row has `length` bytes (the very last, `last_length`),
    in 32-byte blocks that start `block_stride` bytes apart. All strides are bytes, start to start.
    """

    buffer: int
    generation: int
    start: int
    stop: int
    dtype: int
    memory: int
    pipe: int
    alignment: int
    extent: int
    """From the start to the end of the last byte touched."""
    length: int
    last_length: int
    block_stride: int
    rows: int
    row_stride: int
    planes: int
    plane_stride: int
    host: int
    """The host address of the start, once the access has been admitted."""
    undefined_head: int
    undefined_tail: int
    write: bool
    sparse: bool
    """Only the lanes that `Core.iteration` enables are touched."""

    @property
    def element_size(self) -> int:
        """`DType.sizeof`, as the dtype is held as a plain number."""
        return bytes_of(1, self.dtype)

    @property
    def address(self) -> int:
        return self.start >> 3

    def in_rows(self, rows: int, stride: int) -> "Access":
        self.rows, self.row_stride = rows, stride
        self.extent += (rows - 1) * stride
        return self

    def with_undefined_ends(self, head: int, tail: int) -> "Access":
        """So many bytes at each end of every row are written with nothing defined."""
        self.undefined_head, self.undefined_tail = head, tail
        return self

    def in_planes(self, planes: int, stride: int) -> "Access":
        self.planes, self.plane_stride = planes, stride
        self.extent += (planes - 1) * stride
        return self


class SyncKind(IntEnum):
    SET = 0
    """`subject` is `event * 8 + id`."""
    WAIT = 1
    BARRIER = 2
    """`subject` is a pipe, or PIPE_ALL."""
    ORDER = 3
    """A set and its wait inside one instruction; `subject` is the event."""
    FRESH = 4
    """Buffer `subject` now holds nothing defined."""
    SYNC_ALL = 5
    """The core waits for all others; `subject` is 1 when cube cores take part."""
    END = 6
    CROSS_SET = 7
    """`subject` is `mode * CROSS_IDS + id`. It takes effect once `Core.pipe` has drained, and
    blocks nothing."""
    CROSS_WAIT = 8
    """`subject` is the id. It holds `Core.pipe`, and if that is the scalar pipe, all. Observers
    see it before the core waits. Once the core has gone on, `cross_core.sets_behind` names the sets
    that satisfied its k-th wait on that id: the n-th CROSS_SET with one subject, on some cores."""
    LOCK = 9
    """`Core.pipe` waits for a mutex. `subject` is `the pipe that last had it * MUTEX_IDS + id`."""
    UNLOCK = 10
    """`subject` is the id. It takes effect once `Core.pipe` has drained."""
    CLEAN = 20
    """The scalar cache writes back and drops a line: `subject` is `byte * MAX_TENSORS + tensor`,
    or -1 for every line."""
    NDDMA_READ = 21
    """The instruction has read GM through the cache of the multi-dimensional copy."""
    NDDMA_DROP = 22
    """That cache is emptied."""


@struct
class Sync(Struct):
    """An effect of an instruction on order or lifetime."""

    kind: int
    subject: int
    after: int
    """How many of the instruction's accesses come before it."""


@struct
class Iteration(Struct):
    """How the present vector instruction steps through its operands."""

    repeats: int
    lanes: int
    active: int
    """Lanes up to the last enabled one, in every repeat but the last."""
    last_active: int
    low: int
    high: int
    """Mask bits, where `sparse`; otherwise all ones."""
    full_repeats: int
    """Leading repeats with every lane enabled and all blocks adjacent."""
    sparse: bool


@struct
class Finding(Struct):
    """A fault, as numbers. `faults.describe` puts it into words."""

    check: int
    count: int
    site: int
    other_site: int
    form: int
    pipe: int
    buffer: int
    buffer_name: int
    buffer_site: int
    start: int
    stop: int
    values: Annotated[list[int], 4]
    mask_site: int
    counter_mode_site: int
    loop_mode_site: int


@struct
class AllocationRecord(Struct):
    name: int
    site: int
    memory: int
    address: int
    count: int
    size: int
    parent_name: int
    parent_site: int
    phase: int


class Request(IntEnum):
    """What a core asks of the host."""

    NONE = 0
    DECODE = 1
    ATOMIC_ORDER = 2
    """To go on alone, after every core before it."""
    SYNC_ALL = 3
    CROSS_WAIT = 4
    """For the counter of the cross-core flag `request_value` to be positive."""
    MORE_WORK = 5
    """To go on past `work_limit`."""
    BACKLOG = 15
    """For a pipe that waits for a flag which is down. See `machine.stalls`."""
    POLL = 8
    """To make the access at the address `request_value`, which may be a poll."""
    RELAY = 9
    """To hand a signal to the host's side of the full checks."""
    PRINT = 10
    DUMP = 11
    """To print the tensor at the host address `request_value`."""
    FAIL = 12
    """To stop, since the assertion whose text is at `request_value` has failed."""
    FUSION = 13
    """For a queue of loops, or if the core has one, for a schedule of what it holds."""
    REGISTERS = 14
    """For a `RegisterFile`, or if the core has one, for the step at `request_value` to follow."""
    SEND = 20
    """To pass the `Letter` at `request_value` to the block's cube core."""
    RECEIVE = 21
    """For a letter from one of the block's vector cores, in place of the one at `request_value`."""


class Poll(IntEnum):
    """Whether a read of GM is part of a loop that waits for another core."""

    NONE = 0
    FRESH = 1
    CACHED = 2
    """The loop never cleans the scalar cache."""


@struct
class CrossFlags(Struct):
    """Running totals. A core's counter for an id is what has arrived, less its waits."""

    sets: Annotated[list[int], CROSS_MODES * CROSS_IDS]
    waits: Annotated[list[int], CROSS_IDS]
    arrived: Annotated[list[int], CROSS_IDS]
    """Written by the host, and only between rounds."""
    set_sites: Annotated[list[int], CROSS_IDS]
    used: bool
    called_sync_all: bool
    """Whether the core has called `sync_all`, which takes some of the ids for itself."""


@struct
class Mutexes(Struct):
    """A bit for each id."""

    locked: int
    used: int
    reserved: int


@struct
class UnitFlags(Struct):
    """A bit for each fractal of L0C, 32 to a word. See `isa.cube.unit_flags`."""

    up: Annotated[list[int], MAX_L0C_FRACTALS // 32]
    lowered: Annotated[list[int], MAX_L0C_FRACTALS // 32]
    """By a Fixpipe, since the last Mmad that waited for it."""


@struct
class Extreme(Struct):
    """The winner of the last reduction to a maximum or a minimum."""

    value: float
    index: int


@struct
class LoopMode(Struct):
    """The lines that have set and used the loop mode of one route, since it was last reset."""

    site: int
    first_copy: int
    later_copy: int


@struct
class KeptPlan(Struct):
    """What `Core.accesses` were planned from. See `machine.kept_plans`."""

    operands: Annotated[list[int], KEPT_WORDS]
    access_count: int
    work: int
    moved_by: Annotated[list[int], KEPT_OPERANDS]
    """The bytes from each access of the instruction before to that of the present one."""


@struct
class Core(Record):
    # The launch.
    index: int
    block: int
    sub_block: int
    block_dim: int
    task_ratio: int
    physical_blocks: int
    tiling_key: int
    system_workspace: int
    """In a mixed launch, the GM tensor through which Matmul passes what lies in UB."""
    variants: int
    host: int
    work: int
    work_limit: int
    """The end of the core's present slice of work. See `machine.runaway`."""
    gm_bytes: int
    """Read and written so far."""
    total_accesses: int
    when_stalled: int
    """0, or what takes the place of `carry_out` while a pipe is stalled."""
    backlog: int
    script: int
    """0, or the `Script` that the core writes or is held to. See `machine.twins`."""
    registers: int
    """0, or the `RegisterFile`. See `machine.registers`."""
    in_vector_function: bool
    fusion: int
    enqueue: int
    flush_queue: int
    """0, or the launch's state in `aicore_emu.fusion`, and its two functions."""
    queued: int
    ending: bool
    """Whether the kernel has ended, so that nothing more will read the local memories."""
    auto_sync: bool
    saturates_at_launch: bool
    dry: bool
    has_turn: bool
    may_poll: bool
    """Whether the kernel has a loop that waits for a word in GM."""
    poll: int
    """The `Poll` of the last access to a tensor that can be written."""
    request: int
    request_value: int
    atomic_lock: int
    library_call: int
    """The form of the library call whose body is running, or 0. Reports name that call."""
    observer_count: int
    observers: Annotated[list[int], MAX_OBSERVERS]
    observer_states: Annotated[list[int], MAX_OBSERVERS]
    observing: int
    """The state of the observer that is being called."""
    shows_every_barrier: bool
    after_barrier: bool
    """A barrier on the vector pipe came before the present instruction, unseen by the observers."""

    # Modes that choose among an instruction's variants; `rekey` must follow a change.
    family: int
    kind: int
    mixed: bool
    saturate: bool
    wrap_casts: bool
    casts_choose: bool
    keep_float8_nan: bool
    unit_deq_scale: bool
    atomic: int
    atomic_dtype: int
    mode_key: int

    # Registers.
    mask_low: int
    mask_high: int
    counter_mode: bool
    mask_site: int
    """Where the kernel itself last set the mask, while that is not the default."""
    counter_mode_site: int
    atomic_site: int
    saturation_site: int
    wrap_casts_site: int
    cast_control_site: int
    """Where the kernel changed each of these modes, while it differs from the launch's."""
    loop_modes: Annotated[list[LoopMode], 2]
    """Outward, and inward."""
    deq_scale: float
    deq_scale_set: bool
    deq_source: int
    deq_word: int
    deq_table: Annotated[list[int], 3]
    """What `cast_deq` quantises by. See `isa.scalar.modes.DeqSource`."""
    pad: int
    pad_set: bool
    hf32: bool
    hf32_ties_away: bool

    ahead: Annotated[list[int], 2]
    ahead_left: Annotated[list[int], 2]
    """The GM bytes that are likely to be read, and written, next. See `isa.common.look_ahead`."""
    went_backwards: bool
    """Whether the last long loop ended at the start of its operands."""

    # What the plan of the present instruction found.
    variant: int
    pipe: int
    access_count: int
    sync_count: int
    iteration: Iteration
    scalar_float: float
    scalar_int: int
    """With `scalar_float`, the scalar operand."""
    figures: Figures
    last_planned: int
    """The variant, of the last instruction that was no barrier."""
    has_kept_plan: bool
    plan_was_moved: bool
    skips_barrier: bool
    barrier_key: int
    """Of the last barrier that may be skipped. See `machine.barriers`."""

    # Buffers and flags.
    tensor_count: int
    accumulator: float
    accumulator_set: bool
    """Not among the registers, as a stalled pipe may write it after later instructions."""
    compare_mask: Annotated[list[int], COMPARE_MASK_BITS // 64]
    compare_mask_set: bool
    extreme: Extreme
    extreme_set: bool
    merged: Annotated[list[int], 4]
    merged_set: bool
    """Likewise. `merged` counts the records that the last merge took from each list."""
    buffer_count: int
    queue_count: int
    local_count: int
    known_count: int
    generations: int
    first_generation: int
    """Generations below this ended with a reset of the pipe."""
    phase: int
    pipe_site: int
    finding_count: int
    allocation_count: int
    capacity: Annotated[list[int], 8]
    used: Annotated[list[int], 8]
    placed: Annotated[list[int], 8]
    """Where the highest tensor with no TPipe ends."""
    held: Annotated[list[int], 16]
    raised: Annotated[list[int], 64]
    """For each event, a bit for each id."""
    early_waits: int
    """Of all flags together; `owed` is valid only while there are some."""
    reserved: Annotated[list[int], 64]
    cross: CrossFlags
    mutexes: Mutexes
    unit_flags: UnitFlags
    uses_matmul: bool
    buffers: Annotated[list[Buffer], MAX_BUFFERS]

    # A launch resets what lies above, as far as its GM tensors; the counts guard the rest.
    memories: Annotated[list[int], 8]
    loop_queue: int
    kept: KeptPlan
    accesses: Annotated[list[Access], MAX_ACCESSES]
    syncs: Annotated[list[Sync], MAX_SYNCS]
    queues: Annotated[list[Queue], MAX_QUEUES]
    flag_sites: Annotated[list[int], 64 * EVENT_IDS]
    owed: Annotated[list[int], 64 * EVENT_IDS]
    """For each flag, the waits that have been issued before their sets."""
    mutex_pipes: Annotated[list[int], MUTEX_IDS]
    """For each mutex that has been used, the pipe that last locked it."""
    findings: Annotated[list[Finding], MAX_FINDINGS]
    allocations: Annotated[list[AllocationRecord], MAX_ALLOCATIONS]
    known: Annotated[list[ByteRange], MAX_KNOWN_RANGES]
    """In a dry run, the bytes of UB that hold real data."""
    matmul: Annotated[list[int], MATMUL_WORDS]
    """Room for the state of `isa.library.matmul`, which clears it at its first use."""

    def rekey(self) -> None:
        """Pack the modes into one number, each in bits of its own."""
        switches = self.saturate | self.wrap_casts << 1 | self.unit_deq_scale << 2 | self.mixed << 3
        switches |= self.casts_choose << 4 | self.keep_float8_nan << 5
        chip = self.family << 8 | self.kind << 16
        self.mode_key = switches | chip | self.atomic << 24 | self.atomic_dtype << 32

    def new_access(self) -> Access:
        if self.access_count == MAX_ACCESSES:
            raise IndexError("the plan of an instruction declares more accesses than a core holds")
        self.access_count += 1
        return self.accesses[self.access_count - 1]

    def touch(self, tensor: Operand, write: bool, length: int, alignment: int = BLOCK) -> Access:
        """Declare that the instruction reads or writes `length` bytes. `issue` checks them."""
        access = self.new_access()
        access.buffer, access.generation = tensor.buffer, tensor.generation
        access.start, access.stop = tensor.start, tensor.stop
        access.dtype, access.memory = tensor.dtype, tensor.memory
        access.pipe, access.alignment = self.pipe, alignment
        access.extent = access.length = access.last_length = length
        access.block_stride = BLOCK
        access.rows = access.planes = 1
        access.row_stride = access.plane_stride = access.undefined_head = access.undefined_tail = 0
        access.write, access.sparse = write, False
        return access

    def sync(self, kind: int, subject: int) -> None:
        if self.sync_count == MAX_SYNCS:
            raise IndexError("the plan of an instruction declares more syncs than a core holds")
        sync = self.syncs[self.sync_count]
        self.sync_count += 1
        sync.kind, sync.subject, sync.after = kind, subject, self.access_count

    @cold
    def ask_host(self, request: int, value: int = 0) -> None:
        """Returns once the host has met the request. Other cores may run meanwhile."""
        self.request, self.request_value = request, value
        while self.request != Request.NONE:
            call_native(self.host, self)

    @cold
    def report(
        self,
        check: int,
        a: int = 0,
        b: int = 0,
        c: int = 0,
        d: int = 0,
        buffer: int = -1,
        start: int = 0,
        stop: int = 0,
        site: int = 0,
        other_site: int = 0,
    ) -> None:
        """Record a fault and go on. `a` to `d` fill in the check's message."""
        site = site if site else self.site
        for index in range(self.finding_count):
            finding = self.findings[index]
            same_lines = finding.site == site and finding.other_site == other_site
            if finding.check == check and same_lines and finding.buffer == buffer:
                finding.count += 1
                return
        # When the list is full the last entry gives way, so the fault that ends a run is kept.
        self.finding_count = min(self.finding_count + 1, MAX_FINDINGS)
        finding = self.findings[self.finding_count - 1]
        finding.check, finding.count = check, 1
        finding.site, finding.other_site = site, other_site
        finding.form, finding.pipe = self.form if site == self.site else 0, self.pipe
        finding.buffer, finding.start, finding.stop = buffer, start, stop
        finding.values[0], finding.values[1], finding.values[2], finding.values[3] = a, b, c, d
        finding.mask_site = self.mask_site
        finding.counter_mode_site = self.counter_mode_site if self.counter_mode else 0
        loop_mode = self.loop_modes[int(self.pipe == PipeID.PIPE_MTE2)]
        is_copy = self.pipe == PipeID.PIPE_MTE2 or self.pipe == PipeID.PIPE_MTE3
        finding.loop_mode_site = loop_mode.site if is_copy else 0
        if buffer >= 0:
            finding.buffer_name = self.buffers[buffer].name
            finding.buffer_site = self.buffers[buffer].site

    def fail(
        self,
        check: int,
        a: int = 0,
        b: int = 0,
        c: int = 0,
        d: int = 0,
        buffer: int = -1,
        start: int = 0,
        stop: int = 0,
        other_site: int = 0,
    ) -> None:
        """Record a fault and stop the core."""
        self.report(check, a, b, c, d, buffer, start, stop, 0, other_site)
        if check:  # always; a function that cannot return has no type
            raise Halt
