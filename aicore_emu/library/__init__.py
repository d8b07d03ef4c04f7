"""What a tiling must know of the library's calls: their scratch sizes and their own tilings.

There is a module for each topic. All of it is plain Python, which the calls' bodies and C++ host
code use too.
"""
