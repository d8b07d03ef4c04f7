"""The 64-bit word that steers a quantisation, in Fixpipe and in CastDeq.

| Bits | Meaning |
|---|---|
| 13 to 31 | the scale: the upper 19 bits of a float32 |
| 32 to 35, 36 | a shift count less 1, and whether an int32 is first shifted and narrowed to int16 |
| 37 to 45 | an offset, for 8-bit results |
| 46 | whether an 8-bit result is signed |
"""

SCALE_MASK = 0xFFFFE000
SHIFT_AT, SHIFTS_AT, OFFSET_AT, SIGNED_AT = 32, 36, 37, 46
