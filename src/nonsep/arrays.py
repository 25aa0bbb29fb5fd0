"""The types of the arrays that are passed around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
# +1 for yea, −1 for nay, and 0 for anything else.
Votes = NDArray[np.int8]
