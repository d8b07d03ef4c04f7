"""Many cases at once: sweeps, regression tests against a saved one, and tuning."""
