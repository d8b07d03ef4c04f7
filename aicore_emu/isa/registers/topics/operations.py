"""The instructions from register to register."""

from aicore_emu.isa.registers.arithmetic import add
