"""Number formats and the arithmetic of a lane, shared by every instruction."""
