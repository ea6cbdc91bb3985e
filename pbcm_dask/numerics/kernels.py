"""How our own inner loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, overload

from numba import njit


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Decorate with `@kernel`, or with `@kernel(...)` to pass more of Numba's options."""
    if function is None:
        return partial(kernel, **options)
    compiled = partial(njit, function, nogil=True, error_model="numpy", **options)
    try:
        return compiled(cache=True)
    except RuntimeError:  # neither the install nor the home is writable, so each process compiles
        return compiled()


inlined = kernel(forceinline=True, fastmath={"contract"})
"""For a scalar function that must dissolve into its caller's loop, so that the loop vectorises."""

summing = kernel(fastmath={"contract", "reassoc"})
"""For a sum whose terms may be added in any order, and so several at a time."""
