"""The kinds of image that users hold."""

import sys
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ._arrays import is_tensor, wrong_type
from ._files import File

if TYPE_CHECKING:
    import PIL.Image
    import torch

Image: TypeAlias = "NDArray[Any] | torch.Tensor | PIL.Image.Image | File"


def is_pil(image: object) -> "TypeGuard[PIL.Image.Image]":
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def as_array(image: Any) -> Any:
    """Any image but a PIL one or a file."""
    if isinstance(image, np.ndarray) or is_tensor(image):
        return image
    if hasattr(image, "__array__") or hasattr(image, "__array_interface__"):
        return np.asarray(image)
    expected = "a NumPy array, a PIL image, a tensor, or a file's bytes or path"
    raise wrong_type("image", image, expected)
