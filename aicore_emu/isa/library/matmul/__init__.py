"""Matmul: `calls` are its methods, `jobs` what the cube does for them, `service` how they meet."""
