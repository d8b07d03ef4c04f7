"""Predicted time. Each core records a trace of what it issues, which is replayed on model pipes."""
