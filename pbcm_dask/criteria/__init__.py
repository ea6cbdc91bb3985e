"""Criteria for choosing among fitted models, beside the PBCM."""
