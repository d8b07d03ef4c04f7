"""Calls that are built from other instructions, as Ascend C's high-level API is."""
