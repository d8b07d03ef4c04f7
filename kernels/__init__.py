"""Device side: for each operator its kernels, NumPy reference and definition."""
