"""Array plumbing that knows nothing of models: Sobol points, tiles and compiled kernels."""
