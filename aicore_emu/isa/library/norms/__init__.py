"""Reductions, normalisations and changes of layout."""
