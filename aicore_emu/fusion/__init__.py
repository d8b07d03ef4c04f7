"""Fusion at run time: loops wait in a queue, and those that feed each other run as one."""
