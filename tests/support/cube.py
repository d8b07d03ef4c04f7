"""The cube's layouts by their formulas, and small kernels' common steps."""

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import align_up
from support.faults import faults


def nz(matrix, width=None, pitch=None, fill=0):
    """Strips of `width` columns, `pitch` rows apart."""
    rows, columns = matrix.shape
    width, pitch = width or 32 // matrix.itemsize, pitch or align_up(rows, 16)
    i, j = np.indices(matrix.shape)
    image = np.full(align_up(columns, width) * pitch, fill, matrix.dtype)
    image[(j // width * pitch + i) * width + j % width] = matrix
    return image


def zz(matrix, width, fill=0):
    rows, columns = matrix.shape
    i, j = np.indices(matrix.shape)
    image = np.full(align_up(rows, 16) * align_up(columns, width), fill, matrix.dtype)
    steps = align_up(columns, width) // width
    image[(i // 16 * steps + j // width) * 16 * width + i % 16 * width + j % width] = matrix
    return image


def pack_int4(values):
    nibbles = values.view(np.uint8) & 15
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4


def local(pipe, position, size, dtype):
    buffer = asc.TBuf(getattr(asc.TPosition, position), name=position)
    pipe.init_buffer(buffer, size)
    return buffer.get(dtype)


def staged(pipe, position, source):
    """A local copy of a whole tensor."""
    tensor = local(pipe, position, source.get_size() * source.dtype.bits // 8, source.dtype)
    asc.preload(tensor, source, source.get_size())
    return tensor


def run(function, *arguments, soc=None, **options):
    """On one cube core, as Python."""
    kernel = asc.kernel(cores="cube")(function)
    options = {"checks": "basic", "python": True, **options}
    return ae.launch(kernel, arguments, block_dim=1, soc=soc, **options)


def cube_faults(function, *arguments, **options):
    return faults(function, *arguments, **{"cores": "cube", "checks": "basic", **options})
