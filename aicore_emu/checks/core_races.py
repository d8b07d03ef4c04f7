"""Races between cores: accesses to one tensor that share a byte, and that nothing orders.

The runs of bytes are taken in the order of their addresses. The accesses of one source line on one
core form a chain in time, so those that are unordered with a given access are consecutive, and a
tree finds the first of them that reaches the present address.
"""

import ctypes
from typing import Annotated

import numpy as np

from aicore_emu.checks.accesses import USES, GmAccess, Use, use_on_pipe
from aicore_emu.checks.arena import Arena, ArenaList, Map, mix, word_at
from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.scans import Scan
from aicore_emu.checks.sorted_runs import NO_ADDRESS, SortedRuns
from aicore_emu.jit.primitives import bit_length, cold, poke
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import PipeID

_MOST_ACTIVE = 64
"""Beyond so many chains on one byte, each is dropped after its first race, to bound the work."""


@struct
class Race(Struct):
    """Two source lines whose accesses to a tensor, on different cores, nothing orders."""

    first: int
    second: int
    """Addresses of the first pair of accesses."""
    start: int
    stop: int
    count: int
    same_fill: bool
    """Whether both write the same constant."""


@struct
class Chain(Struct):
    """The accesses of one source line on one core, with one use and one pipe."""

    members: ArenaList
    """Addresses of accesses, in the order in which they ended."""
    tree: int
    """Node n has the farthest stop of nodes 2n and 2n + 1; a leaf, that of its member's run."""
    leaves: int
    listed: bool
    """Whether it is in `RaceScan.active`."""
    varied: bool
    """Whether its members differ in their fill."""

    def member(self, rank: int) -> GmAccess:
        return GmAccess.at(self.members.word(rank))

    def extend(self, arena: Arena, rank: int, stop: int) -> None:
        if not self.tree:
            self.leaves = 1 << bit_length(self.members.count - 1)
            self.tree = arena.take(16 * self.leaves)
        node = self.leaves + rank
        while node and word_at(self.tree, node) < stop:
            poke(self.tree + 8 * node, np.int64, stop)
            node >>= 1

    def first_beyond(self, rank: int, address: int) -> int:
        """The first member from `rank` on whose run stops after the address, or -1."""
        if rank >= self.members.count:
            return -1
        node = self.leaves + rank
        while word_at(self.tree, node) <= address:
            while node & 1:
                node >>= 1
            if not node:
                return -1
            node += 1
        while node < self.leaves:
            node = 2 * node + (word_at(self.tree, 2 * node) <= address)
        return node - self.leaves


@struct
class Link(Struct):
    """An access's chain, and its rank in that chain."""

    chain: int
    rank: int


_RACE_SIZE, _CHAIN_SIZE, _LINK_SIZE = map(ctypes.sizeof, (Race, Chain, Link))


@struct
class RaceScan(Scan):
    conflicts: Annotated[list[int], USES]
    """For each use, a bit for each use that conflicts with it."""
    views: int
    """For each core, the address of its views; or 0 where every signal is a `sync_all` of all."""
    chains: Map
    links: ArenaList
    active: Annotated[list[ArenaList], USES]
    """For each use, the chains that may reach past the present address."""
    involved: ArenaList
    """Pairs of words: a race's index, and a core."""


def find_races(scan: RaceScan) -> None:
    runs, arena = scan.runs, Arena.at(scan.arena)
    while scan.links.count < runs.count and scan.goes_on():
        _link(scan, runs.access(scan.links.count))
    while scan.goes_on():
        if not runs.advance(arena):
            scan.done = True
            return
        access, link = runs.access(runs.index), Link.at(scan.links.address, runs.index)
        for use in range(USES):
            if scan.conflicts[access.use] >> use & 1 and scan.active[use].count:
                _compare_with_chains(scan, runs, scan.active[use])
        chain = Chain.at(link.chain)
        chain.extend(arena, link.rank, runs.stop)
        if not chain.listed:
            chain.listed = True
            scan.active[access.use].push(arena, link.chain)
        if runs.periods_seen >= 2:
            runs.skip_periods(NO_ADDRESS)


@cold
def _link(scan: RaceScan, access: GmAccess) -> None:
    arena = Arena.at(scan.arena)
    key = mix(
        mix(mix(0, access.site), access.core),
        2 * use_on_pipe(access.use, access.pipe) + access.seen,
    )
    if not scan.chains.get(key):
        scan.chains.put(arena, key, arena.take(_CHAIN_SIZE))
    chain, link = Chain.at(scan.chains.get(key)), Link.at(scan.links.append(arena, _LINK_SIZE))
    link.chain, link.rank = address_of(chain), chain.members.count
    chain.members.push(arena, address_of(access))
    chain.varied |= access.fill != chain.member(0).fill


@cold
def _precedes(scan: RaceScan, first: GmAccess, second: GmAccess) -> bool:
    """Whether the first access happens before the second."""
    if not scan.views:
        return first.last_signals < second.signals
    view = word_at(word_at(scan.views, second.core), second.signals)
    lowest_core, stop_core = word_at(view, 0), word_at(view, 1)
    if not lowest_core <= first.core < stop_core:
        return False
    clock = view + 8 * PIPES * (1 + first.core - lowest_core)
    polled = word_at(clock, PipeID.PIPE_ALL) if first.seen else 0
    return max(word_at(clock, first.pipe), polled) >= first.stamp


@cold
def _compare_with_chains(scan: RaceScan, runs: SortedRuns, active: ArenaList) -> None:
    """Count the races of the present run with these chains, and drop the chains that have ended."""
    access = runs.access(runs.index)
    scan.work += active.count
    for index in range(active.count - 1, -1, -1):
        chain = Chain.at(active.word(index))
        drop = word_at(chain.tree, 1) <= runs.start
        if not drop and _may_race(chain.member(0), access):
            drop = _compare_with_chain(scan, runs, chain) and active.count > _MOST_ACTIVE
        if drop:
            chain.listed = False
            active.remove_word(index)


def _may_race(first: GmAccess, second: GmAccess) -> bool:
    # A dirty cache line is compared with the other core's line, and so not with the stores in it.
    line = max(first.use, second.use) == Use.DIRTY_LINE and first.use != second.use
    return first.core != second.core and not (line and first.pipe == second.pipe)


def _compare_with_chain(scan: RaceScan, runs: SortedRuns, chain: Chain) -> bool:
    access, low, high = runs.access(runs.index), 0, chain.members.count
    while low < high:
        middle = low + high >> 1
        if _precedes(scan, chain.member(middle), access):
            low = middle + 1
        else:
            high = middle
    rank, raced = chain.first_beyond(low, runs.start), False
    while rank >= 0 and not _precedes(scan, access, chain.member(rank)):
        other, raced = chain.member(rank), True
        same_fill = access.fill != 0 and access.fill == other.fill
        stop = min(runs.stop, word_at(chain.tree, chain.leaves + rank))
        _count_race(scan, other, access, runs.start, stop, same_fill)
        if not (same_fill and chain.varied):
            break
        scan.work += 1
        rank = chain.first_beyond(rank + 1, runs.start)
    return raced


def _is_new(scan: RaceScan, key: int) -> bool:
    new = not scan.index.get(key)
    if new:
        scan.index.put(Arena.at(scan.arena), key, 1)
    return new


@cold
def _count_race(
    scan: RaceScan, first: GmAccess, second: GmAccess, start: int, stop: int, same_fill: bool
) -> None:
    arena = Arena.at(scan.arena)
    sides = mix(mix(0, first.site), first.use) + mix(mix(0, second.site), second.use)
    key = mix(sides, 1 + same_fill)
    if not scan.index.get(key):
        race = Race.at(scan.found.append(arena, _RACE_SIZE))
        race.first, race.second = address_of(first), address_of(second)
        race.start, race.stop, race.same_fill = start, stop, same_fill
        scan.index.put(arena, key, scan.found.count)
    number = scan.index.get(key) - 1
    Race.at(scan.found.address, number).count += _is_new(scan, mix(key, address_of(second)))
    for core in (first.core, second.core):
        if _is_new(scan, mix(key, core)):
            scan.involved.push(arena, number)
            scan.involved.push(arena, core)
