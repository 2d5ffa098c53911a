"""Records a NumPy or PyTorch function as a formula, by calling it on stand-ins for its arrays."""
