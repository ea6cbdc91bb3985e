"""Built-in models, made with the same two decorators as yours."""

from .retention import M1, M2, M3, exponential, power

__all__ = ["M1", "M2", "M3", "exponential", "power"]
