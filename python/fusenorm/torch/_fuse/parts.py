"""Takes a sample apart as torchvision's v2 does: one image, what moves with it, and the rest."""

from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_flatten, tree_unflatten

from ..._image.pillow import is_pil
from .kinds import Unmade, tv_class

ANNOTATIONS = ("Mask", "BoundingBoxes", "KeyPoints")


class Parts:
    """`image` is the place among the `leaves` of the only image. It is None if there are several,
    or if the sample holds something else that a step might change."""

    def __init__(self, sample: Any) -> None:
        self.leaves, self._form = tree_flatten(sample)
        self.annotations: list[int] = []
        images: list[int] = []
        tensors = []
        is_known = True
        for place, leaf in enumerate(self.leaves):
            name = type(leaf).__name__
            if type(leaf) is torch.Tensor:
                tensors.append(place)
            elif type(leaf) is Unmade or is_pil(leaf):
                images.append(place)
            elif isinstance(leaf, torch.Tensor | np.ndarray):
                is_known = is_known and type(leaf) is tv_class(name)
                (self.annotations if name in ANNOTATIONS else images).append(place)
        images = images or tensors[:1]
        self.image = images[0] if is_known and len(images) == 1 else None
        # If a step makes the image a plain tensor, v2 takes this other one for the image.
        self.has_tensor_first = bool(images and tensors and tensors[0] < images[0])

    def joined(self) -> Any:
        return tree_unflatten(self.leaves, self._form)
