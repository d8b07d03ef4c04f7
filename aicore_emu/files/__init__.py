"""Users' files: tensors, tables, JSON, Python sources, and writes that leave no half file."""
