"""Sorting, and the k best of each row."""
