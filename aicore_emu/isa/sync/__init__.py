"""Flags and barriers, within a core and between cores."""
