"""Moves a v2 sample's masks, boxes and key points as a draw moves its image, with v2's values.

Boxes and points are few, so v2's own functions move them, given the draw's numbers.
"""

import dataclasses
import sys
from collections.abc import Sequence
from typing import Any

import torch

from ..._image.draw import Draw, Rect
from ..._image.labels import moved_labels
from .kinds import tv_class
from .output import Output
from .reading import Unfusable, library_of, numbers, require
from .steps import flattened

_RESIZES = ("Resize", "RandomResizedCrop", "RandomResize", "RandomShortestSize", "ScaleJitter")
_CROPS = ("CenterCrop", "RandomCrop", "Pad", "RandomZoomOut")
_FLIPS = ("RandomHorizontalFlip", "RandomVerticalFlip")
_WARPS = ("RandomRotation", "RandomAffine", "RandAugment", "TrivialAugmentWide", "AutoAugment")


class Moves:
    """What some steps that a pipeline can do, do to the annotations."""

    def __init__(self, steps: Sequence[Any]) -> None:
        self.count = 0  # of the steps, from the first, that this can follow
        self.why_no_more = ""
        self._names: list[str] = []  # of those that move pixels
        self._before: list[Any] = []  # these two convert annotations, and so are called on them
        self._after: list[Any] = []
        self._padding_mode, self._fill = "constant", 0
        try:
            for step in steps:
                self._add(step)
                self.count += 1
        except Unfusable as error:
            self.why_no_more = str(error)
        resizes = [place for place, name in enumerate(self._names) if name in _RESIZES]
        self._first = self._names[: resizes[0]] if resizes else []
        self._last = self._names[resizes[0] :] if resizes else self._names

    def takes(self, annotation: Any, draw: Draw) -> bool:
        """If not, v2 has an error of its own for it, or treats it in a way of its own."""
        if not self._names:
            return True
        if type(annotation) is tv_class("Mask"):
            mask = annotation.as_subclass(torch.Tensor)
            is_plain = mask.is_cpu and not mask.requires_grad and mask.dtype != torch.bfloat16
            return is_plain and mask.shape[-2:] == draw.source
        # Where CenterCrop pads by an odd amount, v2 puts these a pixel away from the image's place.
        if "CenterCrop" in self._last and _pads_unevenly(draw):
            return False
        is_upright = annotation.shape[-1] in (2, 4) and self._padding_mode == "constant"
        return is_upright and tuple(annotation.canvas_size) == draw.source

    def moved(self, annotation: Any, draw: Draw) -> Any:
        for step in self._before:
            annotation = step(annotation)
        if self._names:
            is_mask = type(annotation) is tv_class("Mask")
            move = self._moved_mask if is_mask else self._moved_coordinates
            annotation = move(annotation, self._in_the_order_listed(draw))
        for step in self._after:
            annotation = step(annotation)
        return annotation

    def _add(self, step: Any) -> None:
        if type(step) is Output:
            return
        require(library_of(step) == "v2", "it takes only an image")
        converters = [type(each).__name__ for each in self._before + self._after]
        require("ToPureTensor" not in converters, "they have become plain tensors")
        if type(step).__name__ == "RandomApply":
            step = flattened(step.transforms[0])[0]
        name = type(step).__name__
        require(name not in _WARPS, "v2 warps them in a way of its own, or refuses them")
        if name == "ToPureTensor" or (name == "ToDtype" and isinstance(step.dtype, dict)):
            (self._after if self._names else self._before).append(step)
        elif name in _RESIZES + _CROPS + _FLIPS:
            self._add_move(step, name)

    def _add_move(self, step: Any, name: str) -> None:
        require(not self._after, "it follows a change of their type")
        resizes = [place for place, each in enumerate(self._names) if each in _RESIZES]
        if name in _RESIZES:
            is_exact = "exact" in str(getattr(step.interpolation, "value", step.interpolation))
            require(not is_exact, "what this filter does to a mask depends on v2's version")
        elif name in _FLIPS:
            require(not resizes or name not in self._names[: resizes[0]], "it is a second flip")
        else:
            crops = [each for each in self._names[resizes[0] if resizes else 0 :] if each in _CROPS]
            require(not crops or (crops, name) == (["Pad"], "RandomCrop"), "it is a second crop")
            if name != "CenterCrop" and not crops:
                fill = step._fill.get(tv_class("Mask"), step._fill.get("others")) or 0
                require(isinstance(fill, int | float), "a mask cannot have its fill")
                self._padding_mode = getattr(step, "padding_mode", "constant")
                (self._fill,) = numbers(fill)
        self._names.append(name)

    def _in_the_order_listed(self, draw: Draw) -> Draw:
        """A pipeline flips last. But v2's nearest pixels and key points are not the same mirrored,
        so a flip that is listed before the resize becomes the draw's orientation."""
        across = draw.flip and _FLIPS[0] in self._first
        down = draw.flip_vertical and _FLIPS[1] in self._first
        if not (across or down):
            return draw

        def mirrored(rect: Rect, height: int, width: int) -> Rect:
            top = height - rect.top - rect.height if down else rect.top
            return rect._replace(
                top=top, left=width - rect.left - rect.width if across else rect.left
            )

        return dataclasses.replace(
            draw,
            orientation=3 if across and down else 2 if across else 4,
            crop=mirrored(draw.crop, *draw.source),
            window=mirrored(draw.window, *draw.resized),
            flip=draw.flip and not across,
            flip_vertical=draw.flip_vertical and not down,
        )

    def _moved_mask(self, mask: Any, draw: Draw) -> Any:
        labels = mask.as_subclass(torch.Tensor).numpy()
        fill = bool(self._fill) if labels.dtype == bool else self._fill
        how = {"padding_mode": self._padding_mode, "resampling": "pytorch_legacy_nearest"}
        moved = moved_labels(labels, draw, fill, **how)
        return torch.from_numpy(moved.view(labels.dtype)).as_subclass(type(mask))

    def _moved_coordinates(self, places: Any, draw: Draw) -> Any:
        v2: Any = sys.modules["torchvision.transforms.v2.functional"]
        places = _flipped(places, draw.orientation in (2, 3), draw.orientation in (3, 4))
        # A crop clamps boxes to the image, even if it takes all of that.
        is_cropped = "CenterCrop" in self._first or "RandomResizedCrop" in self._last
        if is_cropped or draw.crop != (0, 0, *draw.source):
            places = v2.crop(places, *draw.crop)
        places = v2.resize(places, list(draw.resized))
        if draw.window != (0, 0, *draw.resized) or {"CenterCrop", "Pad"} & set(self._last):
            places = v2.crop(places, *draw.window)
        return _flipped(places, draw.flip, draw.flip_vertical)


def _pads_unevenly(draw: Draw) -> bool:
    spares = (side - resized for side, resized in zip(draw.window[2:], draw.resized, strict=True))
    return any(spare > 0 and spare % 2 for spare in spares)


def _flipped(places: Any, across: bool, down: bool) -> Any:
    v2: Any = sys.modules["torchvision.transforms.v2.functional"]
    places = v2.horizontal_flip(places) if across else places
    return v2.vertical_flip(places) if down else places
