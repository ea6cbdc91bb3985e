"""Questions about a planned experiment: where to measure, and how often."""
