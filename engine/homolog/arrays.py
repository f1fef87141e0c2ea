"""Array types shared by the whole engine."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Complex: TypeAlias = NDArray[np.complexfloating[Any, Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8]
"""An image as everything sees it: (height, width, 3), RGB, contiguous, after EXIF rotation."""
State: TypeAlias = dict[str, NDArray[Any]]
"""What something learned, as plain arrays for the model file."""
