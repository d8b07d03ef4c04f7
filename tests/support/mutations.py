"""Spoiling good text at random, to see how a parser takes it."""

import re

_TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
_NUMBERS = [0, -1, 7, 64, 65536, 2**31, 2**63, 2**64, -(2**63) - 1, "9" * 400, "9" * 5000]
_NUMBERS += ["1e999", "1e-999", "0.5", "nan", "010", "0x", "1_0", "0x" + "f" * 5000, "²", "٣"]
_MARKS = [*"()[]{}<>\"'\\/#$;,:=*?.-+ \t\r\n\0", "/*", "*/", "//", "..", "\\\n", "n" * 300]
_MARKS += ["\ufeff", "\u00a0", "\u2028", "\uffff", "\uff08", "\u201c", "形状"]
_ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gbk", "cp1252"]


def mutated(rng, seeds, words=(), most_repeats=200):
    """The bytes of one of the seeds after a few edits, which may bring in some of the `words`."""
    tokens = _TOKEN.findall(rng.choice(seeds).encode())
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 6])):
        start = rng.randrange(len(tokens) + 1)
        stop = start + rng.choice([0, 1, 1, 1, 2, 3, 8])
        old, times = b"".join(tokens[start:stop]), rng.choice([2, 3, 40, most_repeats])
        match rng.randrange(9):
            case 0:
                new = b""
            case 1:
                new = rng.choice(_MARKS).encode()
            case 2 | 3:
                new = rng.choice([*words, rng.choice(seeds).partition("\n")[0]]).encode()
            case 4:
                other = _TOKEN.findall(rng.choice(seeds).encode())
                new = b"".join(other[rng.randrange(len(other)) :][: rng.choice([1, 3, 20])])
            case 5:
                new = old[:40] * times
            case 6:
                opening, closing = rng.choice([b"()", b"[]", b"{}", b"<>", b"- "])
                new = bytes([opening]) * times + old + bytes([closing]) * times
            case 7:
                numbers = [at for at, token in enumerate(tokens) if token.isdigit()]
                start = rng.choice(numbers or [start])
                stop, new = start + 1, str(rng.choice(_NUMBERS)).encode()
            case _:
                new = rng.randbytes(rng.randint(1, 3))
        tokens[start:stop] = [new]
    data = b"".join(tokens)
    if rng.random() < 0.03:
        return data.decode(errors="replace").encode(rng.choice(_ENCODINGS), "replace")
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.03 else data
