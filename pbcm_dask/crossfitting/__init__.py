"""Every model fitted to data from every model, and what follows from those fits."""
