"""Matching the spellings of an operator's name."""


def letters(name: str) -> str:
    """What `AddV2`, `add_v2` and `addv2` have in common."""
    return name.lower().replace("_", "").replace("-", "")
