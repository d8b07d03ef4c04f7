"""Users' files: tensors, Python sources, and writes that never leave half a file."""
