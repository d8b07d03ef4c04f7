"""The size of what the sorting instructions move for each element."""

PAIR_BYTES = 8
"""A record of a score and its index, for float16 as for float32."""
PROPOSAL_FIELDS = 8
"""The elements of the 310P's record, a region proposal."""
