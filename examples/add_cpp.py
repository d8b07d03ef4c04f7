"""The Ascend C kernel in add.cpp as an operator, with the tiling and the reference of add.py.

aicore-emu run examples/add_cpp.py --shape 1000003
"""

from pathlib import Path

import add

import aicore_emu as ae

add_cpp = add.add.replace(name="add_cpp", kernel=ae.cpp_kernel(Path(__file__).with_name("add.cpp")))
