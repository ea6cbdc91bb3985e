"""Random numbers that compile into a kernel's inner loop.

Numba widens arithmetic to 64 bits, so the 32-bit steps cast every result back. Numba's cache does
not notice a change to this file: after one, delete `__pycache__` beside it.
"""

from typing import Any

import numpy as np
from numpy import float32, int32, uint32, uint64

from ..numerics.kernels import kernel

FUSED = {"contract"}
"""The one liberty taken with floating point: fused multiply-adds."""
STRIDE = uint64(0x9E3779B97F4A7C15)
"""What SplitMix64 adds to its counter between draws."""

# Chebyshev fits, highest power first, each within 3e-6 of its function: -2 ln(1 + f) / f in f,
# and sin(pi t / 2) / t and cos(pi t / 2) in t squared.
_LOG = tuple(
    np.array(
        [-0.23315613, 0.3714768, -0.41050887, 0.49840674, -0.66627127, 1.0000175, -2.0000021],
        float32,
    )
)
_SINE = tuple(np.array([-0.004370586, 0.079500005, -0.6459257, 1.5707952], float32))
_COSINE = tuple(np.array([0.0008581345, -0.020810515, 0.25365067, -1.2336982, 0.99999994], float32))
_ROOT_HALF = float32(0.5**0.5).view(int32)


@kernel
def scramble(counter: Any) -> Any:
    """SplitMix64: 64 random bits for each value of a counter."""
    bits = uint64(counter)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@kernel
def below(bits: Any, count: int) -> Any:
    """A whole number from 0 to `count - 1`."""
    return np.int64(((bits >> uint64(32)) * uint64(count)) >> uint64(32))


@kernel
def shuffle(order: Any, counter: Any) -> Any:
    """Shuffle in place, and return the counter."""
    for last in range(len(order) - 1, 0, -1):
        counter += STRIDE
        other = below(scramble(counter), last + 1)
        order[last], order[other] = order[other], order[last]
    return counter


@kernel(forceinline=True)
def xoroshiro(low: Any, high: Any) -> tuple[Any, Any, Any]:
    """Blackman and Vigna's xoroshiro64*: 32 random bits, and the next state."""
    bits = uint32(low * uint32(0x9E3779BB))
    high = uint32(high ^ low)
    low = uint32(uint32(low << 26) | uint32(low >> 6)) ^ high ^ uint32(high << 9)
    return bits, uint32(low), uint32(uint32(high << 13) | uint32(high >> 19))


@kernel(forceinline=True, fastmath=FUSED)
def _polynomial(coefficients: Any, x: Any) -> Any:
    value = coefficients[0]
    for term in range(1, len(coefficients)):
        value = value * x + coefficients[term]
    return value


@kernel(forceinline=True, fastmath=FUSED)
def normals(radial: Any, angular: Any) -> tuple[Any, Any]:
    """Two standard normals from two sets of 32 bits, by Box and Muller's method.

    Polynomials replace the library's functions, which do not vectorise.
    """
    uniform = float32(int32(radial >> 1)) * float32(2.0**-31) + float32(2.0**-32)
    pattern = float32(uniform).view(int32)
    exponent = int32(int32(pattern - _ROOT_HALF) >> 23)
    fraction = int32(pattern - (exponent << 23)).view(float32) - float32(1)
    square = fraction * _polynomial(_LOG, fraction) - float32(2 * np.log(2)) * float32(exponent)
    # The top bit picks a half of the circle, and the others an angle within it.
    radius = np.sqrt(square)
    radius = -radius if int32(angular) < 0 else radius
    turn = float32(int32(angular << 1)) * float32(2.0**-31)
    sine, cosine = turn * _polynomial(_SINE, turn * turn), _polynomial(_COSINE, turn * turn)
    return radius * cosine, radius * sine
