"""The direct engine: an operator's arithmetic straight over GM, with no machine and no checks."""
