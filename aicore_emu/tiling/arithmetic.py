"""The integer helpers that every tiling uses."""


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def align_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def align_down(value: int, unit: int) -> int:
    return value // unit * unit
