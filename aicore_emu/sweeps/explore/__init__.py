"""The search for a case that breaks an operator. Read `job.py` first, then `search.py`."""
