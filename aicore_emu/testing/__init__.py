"""For users' tests of tilings. `testing.strategies` has the Hypothesis strategies."""

from aicore_emu.testing.soundness import assert_sound

__all__ = ["assert_sound"]
