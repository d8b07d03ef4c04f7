"""The 950's register API: `Reg` in C++, `asc.reg` in Python. It is loaded on first use."""
