"""Fitting one model to many data sets at once."""
