"""An emulator of the Ascend AI Core."""
