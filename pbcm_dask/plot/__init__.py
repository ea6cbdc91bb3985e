"""Plots of results, each taking and returning matplotlib axes."""
