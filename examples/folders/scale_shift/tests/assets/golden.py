"""What ScaleShift must give. The arguments are the OpDef's inputs, and then its attributes."""

__golden__ = {"kernel": {"scale_shift": "scale_shift_golden"}}


def scale_shift_golden(x, bias=None, *, scale=1.0, **context):
    scaled = x * x.dtype.type(scale)
    return scaled if bias is None else scaled + bias
