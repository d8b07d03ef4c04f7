"""`kernels` and `tilings` are taken on PyPI, so those folders install under longer names."""

from setuptools import find_packages, setup

FOLDERS = {"aicore_emu": "aicore_emu", "aicore_kernels": "kernels", "aicore_tilings": "tilings"}

setup(
    package_dir=FOLDERS,
    packages=[
        *FOLDERS,
        *(f"{name}.{part}" for name, folder in FOLDERS.items() for part in find_packages(folder)),
    ],
    package_data={
        "": ["py.typed", "*.csv", "*.json", "*.toml", "*.html"],
        "aicore_emu.jit": ["shipped/*/*.o"],  # only in the tree that .ci/build_wheel.py makes
        "aicore_emu.cpp": ["include/**/*", "runtime/*", "host_side/library/*"],
    },
)
