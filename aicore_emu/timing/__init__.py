"""Predicted time. Each core records what it issues, and the tapes are replayed on model pipes."""
