"""Operators: how one is defined and found, and how a request becomes a launch."""
