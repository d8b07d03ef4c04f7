"""Tiling structs from C++ headers, and kernel headers from tiling structs.

`preprocess` (pcpp) makes one text of a header and its includes, `declarations` walks its syntax
tree (tree-sitter), `structs` lays out what that finds, and `header` is what users get.
"""
