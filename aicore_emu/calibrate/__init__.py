"""Fitting the clock's constants to measured times."""
