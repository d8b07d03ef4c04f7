"""Uses of one tensor by different cores that share a byte and that nothing orders.

The runs are taken in the order of their addresses. The visits of one line on one core make a chain
in time, so those that a newcomer is not ordered with lie together, and a tree finds the first of
them that reaches the present address.
"""

import ctypes
from typing import Annotated

import numpy as np

from aicore_emu.checks.arena import Arena, ArenaList, Map, mix
from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.runs import Runs
from aicore_emu.checks.scans import Sweep
from aicore_emu.checks.state import Use, Visit
from aicore_emu.jit.primitives import bit_length, cold, peek, poke
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import PipeID

_CROWD = 64
"""Chains on one spot. Any more leave once they have clashed, lest n cores make n * n pairs."""
_FAR = 1 << 62


@struct
class Clash(Struct):
    """Two lines whose uses of a tensor, on different cores, nothing orders."""

    first: int
    second: int
    """Addresses of the first pair of visits."""
    start: int
    stop: int
    count: int
    same_fill: bool
    """Whether both write the same constant."""


def _word(address: int, index: int) -> int:
    return peek(address + 8 * index, np.int64)


@struct
class Chain(Struct):
    members: ArenaList
    """Addresses of visits, in the order in which they ended."""
    tree: int
    """Node n has the farthest stop of nodes 2n and 2n + 1; a leaf, that of its member's run."""
    leaves: int
    listed: bool
    varied: bool
    """Whether its members differ in their fill."""

    def member(self, rank: int) -> Visit:
        return Visit.at(self.members.word(rank))

    def extend(self, arena: Arena, rank: int, stop: int) -> None:
        if not self.tree:
            self.leaves = 1 << bit_length(self.members.count - 1)
            self.tree = arena.take(16 * self.leaves)
        node = self.leaves + rank
        while node and _word(self.tree, node) < stop:
            poke(self.tree + 8 * node, np.int64, stop)
            node >>= 1

    def first_beyond(self, rank: int, address: int) -> int:
        """The first member from `rank` on whose run stops after the address, or -1."""
        if rank >= self.members.count:
            return -1
        node = self.leaves + rank
        while _word(self.tree, node) <= address:
            while node & 1:
                node >>= 1
            if not node:
                return -1
            node += 1
        while node < self.leaves:
            node = 2 * node + (_word(self.tree, 2 * node) <= address)
        return node - self.leaves


@struct
class Link(Struct):
    chain: int
    rank: int


CLASH_SIZE, _CHAIN_SIZE, _LINK_SIZE = map(ctypes.sizeof, (Clash, Chain, Link))


@struct
class ClashSweep(Struct):
    sweep: Sweep
    rivals: Annotated[list[int], 8]
    views: int
    """For each core, the address of its views; or 0 where every signal is a `sync_all` of all."""
    chains: Map
    links: ArenaList
    active: Annotated[list[ArenaList], 8]
    """For each use, the chains that may reach past the present address."""
    involved: ArenaList
    """Pairs of words: a clash's index, and a core."""


def find_clashes(state: ClashSweep) -> None:
    sweep = state.sweep
    runs, arena = sweep.runs, Arena.at(sweep.arena)
    while state.links.count < runs.count and sweep.goes_on():
        _link(state, runs.visit(state.links.count))
    while sweep.goes_on():
        if not runs.advance(arena):
            sweep.done = True
            return
        visit, link = runs.visit(runs.index), Link.at(state.links.address, runs.index)
        for use in range(8):
            if state.rivals[visit.use] >> use & 1 and state.active[use].count:
                _hold_against(state, runs, state.active[use])
        chain = Chain.at(link.chain)
        chain.extend(arena, link.rank, runs.stop)
        if not chain.listed:
            chain.listed = True
            state.active[visit.use].push(arena, link.chain)
        if runs.periods_seen >= 2:
            runs.skip_periods(_FAR)


@cold
def _link(state: ClashSweep, visit: Visit) -> None:
    arena = Arena.at(state.sweep.arena)
    key = mix(
        mix(mix(0, visit.deed.site), visit.core), 64 * visit.seen + 8 * visit.use + visit.pipe
    )
    if not state.chains.get(key):
        state.chains.put(arena, key, arena.take(_CHAIN_SIZE))
    chain, link = Chain.at(state.chains.get(key)), Link.at(state.links.append(arena, _LINK_SIZE))
    link.chain, link.rank = address_of(chain), chain.members.count
    chain.members.push(arena, address_of(visit))
    chain.varied |= visit.fill != chain.member(0).fill


@cold
def _precedes(state: ClashSweep, first: Visit, second: Visit) -> bool:
    if not state.views:
        return first.last_signals < second.signals
    view = _word(_word(state.views, second.core), second.signals)
    if not _word(view, 0) <= first.core < _word(view, 1):
        return False
    clock = view + 8 * PIPES * (1 + first.core - _word(view, 0))
    polled = _word(clock, PipeID.PIPE_ALL) if first.seen else 0
    return max(_word(clock, first.pipe), polled) >= first.deed.stamp


@cold
def _hold_against(state: ClashSweep, runs: Runs, active: ArenaList) -> None:
    visit = runs.visit(runs.index)
    state.sweep.work += active.count
    for index in range(active.count - 1, -1, -1):
        chain = Chain.at(active.word(index))
        leaves = _word(chain.tree, 1) <= runs.start
        if not leaves and _may_clash(chain.member(0), visit):
            leaves = _hold_against_chain(state, runs, chain) and active.count > _CROWD
        if leaves:
            chain.listed = False
            active.remove_word(index)


def _may_clash(first: Visit, second: Visit) -> bool:
    # A line is held against the other's line, and so need not be against the stores in it.
    line = max(first.use, second.use) == Use.DIRTY_LINE and first.use != second.use
    return first.core != second.core and not (line and first.pipe == second.pipe)


def _hold_against_chain(state: ClashSweep, runs: Runs, chain: Chain) -> bool:
    visit, low, high = runs.visit(runs.index), 0, chain.members.count
    while low < high:
        middle = low + high >> 1
        if _precedes(state, chain.member(middle), visit):
            low = middle + 1
        else:
            high = middle
    rank, clashed = chain.first_beyond(low, runs.start), False
    while rank >= 0 and not _precedes(state, visit, chain.member(rank)):
        other, clashed = chain.member(rank), True
        same_fill = visit.fill != 0 and visit.fill == other.fill
        stop = min(runs.stop, _word(chain.tree, chain.leaves + rank))
        _count(state, other, visit, runs.start, stop, same_fill)
        if not (same_fill and chain.varied):
            break
        state.sweep.work += 1
        rank = chain.first_beyond(rank + 1, runs.start)
    return clashed


def _is_new(sweep: Sweep, key: int) -> bool:
    new = not sweep.index.get(key)
    if new:
        sweep.index.put(Arena.at(sweep.arena), key, 1)
    return new


@cold
def _count(
    state: ClashSweep, first: Visit, second: Visit, start: int, stop: int, same_fill: bool
) -> None:
    sweep, arena = state.sweep, Arena.at(state.sweep.arena)
    sides = mix(mix(0, first.deed.site), first.use) + mix(mix(0, second.deed.site), second.use)
    key = mix(sides, 1 + same_fill)
    if not sweep.index.get(key):
        clash = Clash.at(sweep.found.append(arena, CLASH_SIZE))
        clash.first, clash.second = address_of(first), address_of(second)
        clash.start, clash.stop, clash.same_fill = start, stop, same_fill
        sweep.index.put(arena, key, sweep.found.count)
    number = sweep.index.get(key) - 1
    Clash.at(sweep.found.address, number).count += _is_new(sweep, mix(key, address_of(second)))
    for core in (first.core, second.core):
        if _is_new(sweep, mix(key, core)):
            state.involved.push(arena, number)
            state.involved.push(arena, core)
