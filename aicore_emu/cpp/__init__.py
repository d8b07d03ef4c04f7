"""The C++ front end: unmodified Ascend C, built with clang, whose calls reach the same `issue`."""
