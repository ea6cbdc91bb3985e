"""Models that learn from their own choices, and the tasks that they perform."""
