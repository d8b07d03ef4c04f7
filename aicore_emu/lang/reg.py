"""The 950's register API, as `asc.reg`. It is loaded when a kernel first names it."""

from aicore_emu.isa.registers.topics.foundation import *
from aicore_emu.isa.registers.topics.operations import *
from aicore_emu.lang.register_functions import vector_function as vector_function
