"""Sorting, and the k best of each row."""

from aicore_emu.isa.library.sorting.best import TopKInfo, top_k
from aicore_emu.isa.library.sorting.records import (
    concat,
    extract,
    get_sort_len,
    get_sort_offset,
    sort,
)
from aicore_emu.library.sorting import TopKMode
