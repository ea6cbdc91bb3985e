"""The hierarchical model of a group: shares of models, and each model's population."""
