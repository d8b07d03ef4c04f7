"""`checks="full"`: races, undefined data and outputs left unwritten. `observer` is the way in."""
