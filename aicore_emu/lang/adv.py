"""Ascend C's high-level library, as `asc.adv`. It is loaded when a kernel first names it."""

from aicore_emu.isa.library.topics.activations import *
from aicore_emu.isa.library.topics.math import *
from aicore_emu.isa.library.topics.matmul import *
from aicore_emu.isa.library.topics.norms import *
from aicore_emu.isa.library.topics.sorting import *
