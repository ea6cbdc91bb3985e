"""Questions about observed data: the fits, the verdict and the group."""
