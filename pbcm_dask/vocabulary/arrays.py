"""Names for the kinds of array that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Keys = NDArray[np.uint64]
"""One seed for each data set."""
Decisions = NDArray[Any]
"""+1 for model A, -1 for model B, 0 for "cannot say"."""
