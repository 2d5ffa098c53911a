"""Right and faulty NumPy kernels for test_mutants.py."""
