"""GM as all cores share it: what L2 holds, each core's share of the bandwidth, a copy's time.

Nothing here follows the order in which cores happen to ask. L2 gives each tensor one hit rate for
the whole launch, and a core gets its fair share, so time moves smoothly with a tiling.
"""

from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.forms import KEY_FACTOR
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.state import MAX_TENSORS
from aicore_emu.timing import trace
from aicore_emu.timing.state import CoreClock, Replay, Track
from aicore_emu.timing.trace import Transfer

_PROBES = 8
_PIECE = 512


@struct
class TileUse(Struct):
    """The last use of a tile, which is known by its first address."""

    key: int
    filled: int
    """How many bytes had entered L2 by then."""
    turn: int


def _last_use(replay: Replay, key: int) -> TileUse:
    slot = key * KEY_FACTOR >> 32
    for probe in range(_PROBES):
        tile = TileUse.at(replay.tiles, slot + probe & replay.tile_mask)
        if tile.key == key or tile.key == 0:
            return tile
    return TileUse.at(replay.tiles, slot & replay.tile_mask)


def find_hit_rates(replay: Replay) -> None:
    """Cores take turns, a transfer each. A tile stays until as much as L2 holds has come in."""
    l2_size, filled, footprint, turn = replay.rates.l2_size, 0, 0, 0
    for first in range(0, replay.track_count, replay.clock_count):
        last, longest = min(first + replay.clock_count, replay.track_count), 0
        for index in range(first, last):
            longest = max(longest, Track.at(replay.tracks, index).transfer_count)
        for position in range(longest):
            turn += 1
            for index in range(first, last):
                track = Track.at(replay.tracks, index)
                if position < track.transfer_count:
                    transfer = Transfer.at(track.transfers, position)
                    if transfer.runs:
                        entered, new = _pass_through_l2(replay, transfer, filled, turn)
                        filled, footprint = filled + entered, footprint + new
    # A working set that outgrows L2 pushes out first some, then all of what it wrote or found.
    replay.evicted = min(max(footprint / max(l2_size, 1) - 1, 0.0), 1.0)
    replay.memory_bytes = replay.evicted * replay.bytes_written
    for index in range(MAX_TENSORS):
        traffic = replay.traffic[index]
        if traffic.read:
            if replay.warm:
                traffic.missed *= replay.evicted
            traffic.missed += traffic.bypassed
            replay.bytes_read += traffic.read
            replay.memory_bytes += traffic.missed
            traffic.missed /= traffic.read
            traffic.contested /= traffic.read


def _pass_through_l2(replay: Replay, transfer: Transfer, filled: int, turn: int) -> tuple[int, int]:
    """The bytes that enter L2, and those of them that the launch had not touched before."""
    tensor, size = transfer.tensor, transfer.length * transfer.runs
    if not replay.tensors_read >> tensor & 1:
        replay.bytes_written += size
        return size, size
    traffic, tile = replay.traffic[tensor], _last_use(replay, transfer.place + 1)
    seen = tile.key == transfer.place + 1
    held, together = seen and filled - tile.filled < replay.rates.l2_size, tile.turn == turn
    tile.key, tile.filled, tile.turn = transfer.place + 1, filled, turn
    if transfer.traits & trace.WRITES:
        replay.bytes_written += size
    else:
        traffic.read += size
        if transfer.traits & trace.BYPASSES_L2:
            traffic.bypassed += size
            traffic.contested += size if seen and together else 0
            return 0, 0
        if not seen and replay.outputs >> tensor & 1:  # written by this launch, in other tiles
            seen, held = True, traffic.written < replay.rates.l2_size
        traffic.missed += 0 if held else size
    if transfer.traits & trace.WRITES and not seen:
        traffic.written += size
    return 0 if held else size, 0 if seen else size


def _paid_bytes(replay: Replay, transfer: Transfer) -> float:
    """A transfer's size, plus the cache lines that its runs straddle through misalignment."""
    line, alignment = replay.rates.line_bytes, transfer.alignment
    size = float(transfer.length * transfer.runs)
    if alignment >= line:
        return size
    touched = (transfer.length + alignment - 1 & -alignment) + line - alignment
    return size * touched / (transfer.length + line - 1 & -line)


def _bandwidth_cycles(replay: Replay, transfer: Transfer, size: float) -> float:
    """Cycles of the whole chip's bandwidth. Writes that stay in L2 pass beside the reads."""
    rates = replay.rates
    if transfer.traits & trace.WRITES:
        evicted = 1.0 if transfer.traits & trace.BYPASSES_L2 else replay.evicted
        return size * evicted * rates.memory_pace
    traffic = replay.traffic[transfer.tensor]
    slowdown = rates.same_line_l1 if transfer.traits & trace.FOR_CUBE else rates.same_line_ub
    from_memory = traffic.missed + traffic.contested * (slowdown - 1)
    return size * (from_memory * rates.memory_pace + (1 - traffic.missed) * rates.l2_pace)


def find_demand(replay: Replay, clock: CoreClock) -> None:
    """Add up `CoreClock.demand`, for a core that starts or leaves a `sync_all`."""
    track, demand = Track.at(clock.track), 0.0
    for index in range(clock.transfer, track.transfer_count):
        transfer = Transfer.at(track.transfers, index)
        if not transfer.runs:
            break
        demand += _bandwidth_cycles(replay, transfer, _paid_bytes(replay, transfer))
    clock.demand, clock.served = demand, clock.free[0]


def share_bandwidth(replay: Replay) -> None:
    """Cores are served equally, so each waits for no more of another's demand than its own."""
    for index in range(replay.active):
        clock, total = replay.clock(index), 0.0
        for other in range(replay.active):
            total += min(replay.clock(other).demand, clock.demand)
        clock.slowdown = total / clock.demand if clock.demand else 1.0


def time_transfer(replay: Replay, clock: CoreClock, start: float) -> tuple[float, float]:
    """When the core's next transfer leaves its pipe, and its latency from then."""
    rates, track = replay.rates, Track.at(clock.track)
    transfer = Transfer.at(track.transfers, clock.transfer)
    clock.transfer += 1
    size, for_cube = _paid_bytes(replay, transfer), transfer.traits & trace.FOR_CUBE
    if transfer.traits & trace.WRITES:
        crowded = rates.fixpipe_shared_pace * (replay.active // replay.block_size)
        alone = size * (max(rates.fixpipe_write_pace, crowded) if for_cube else rates.ub_write_pace)
        latency = rates.write_latency
    else:
        missed = replay.traffic[transfer.tensor].missed
        pace = rates.l1_hit_pace if for_cube else rates.ub_hit_pace
        alone = size * pace
        if transfer.traits & trace.CONVERTS:
            pieces = transfer.runs * ((transfer.length + _PIECE - 1) // _PIECE)
            alone = max(alone, pieces * rates.convert_piece)
        alone += missed * size * max(rates.miss_pace - pace, 0.0)
        latency = rates.hit_latency + missed * (rates.miss_latency - rates.hit_latency)
    alone = max(alone, rates.copy_least)
    if for_cube and transfer.alignment < BLOCK:
        alone = max(alone, transfer.runs * rates.ragged_run)
    shared = _bandwidth_cycles(replay, transfer, size) * clock.slowdown
    clock.served += shared
    # One copy may beat the core's share while other cores compute, but all together cannot.
    end = start + max(alone, shared * min(rates.lockstep, 1.0))
    return max(end, clock.served) if shared else end, latency
