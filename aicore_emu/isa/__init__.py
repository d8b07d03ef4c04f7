"""The instruction set. `machine.instruction` says how one is defined; `lang` exports them."""
