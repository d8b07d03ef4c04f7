"""From what a user gives to a `Case`: names, dumped tilings and recorded tilings.

This lies above `runtime`, since only a dry run shows whether a short dump suffices.
"""
