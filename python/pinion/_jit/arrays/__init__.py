"""Traces NumPy's and SciPy's operations on arrays."""
