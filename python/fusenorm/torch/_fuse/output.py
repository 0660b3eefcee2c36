"""The last step of a transform that was fused with a `dtype` or a `layout`."""

from dataclasses import dataclass
from typing import Any

import torch

from .kinds import tv_class
from .parts import Parts


@dataclass(frozen=True)
class Output:
    """A pipeline does its work for nothing. It is called only after a step that was not fused."""

    dtype: torch.dtype | None
    layout: str

    def __call__(self, *sample: Any) -> Any:
        parts = Parts(sample if len(sample) > 1 else sample[0])
        tensors = {p: t for p, t in enumerate(parts.leaves) if isinstance(t, torch.Tensor)}
        classes = tv_class("Image"), tv_class("Video")
        places = [p for p, tensor in tensors.items() if type(tensor) in classes] or [
            p for p, tensor in tensors.items() if type(tensor) is torch.Tensor and tensor.ndim >= 3
        ][: None if len(sample) == 1 and not isinstance(sample[0], dict) else 1]
        if not places or (self.dtype and not all(tensors[p].is_floating_point() for p in places)):
            raise TypeError(
                "fuse was given a dtype or a layout, but the steps do not end with a tensor"
                + " of floats" * bool(self.dtype)
            )
        for place in places:
            parts.leaves[place] = self._converted(tensors[place])
        return parts.joined()

    def _converted(self, image: torch.Tensor) -> torch.Tensor:
        result = image.to(self.dtype or image.dtype)
        if self.layout != "nchw":
            result = result.movedim(-3, -1).contiguous()
        result = result.movedim(-1, -3) if self.layout == "channels_last" else result
        return result.as_subclass(type(image))
