"""The scratch of the math calls. The figures are the vendor's."""

from aicore_emu.library.scratch import Copies

tanh = Copies(half=4, single=1)
