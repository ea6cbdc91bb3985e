"""Questions that a modeller asks of observed data or of a planned experiment."""
