"""The scalar unit: single elements, modes and its cache."""
