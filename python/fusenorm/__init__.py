"""Fast, exact CPU kernels for image preprocessing and GroupNorm.

The layer and the dataset wrapper for PyTorch are in `fusenorm.torch`.
"""

from ._core import active_target, set_target, targets
from ._draw import Draw, Rect
from ._group_norm import group_moments, group_norm, group_norm_backward, merge_moments
from ._pipeline import Pipeline
from ._steps import (
    CenterCrop,
    Letterbox,
    RandomCrop,
    RandomErasing,
    RandomHorizontalFlip,
    RandomResizedCrop,
    RandomVerticalFlip,
    Resize,
    Step,
)
from ._threads import set_thread_placement

__all__ = [
    "CenterCrop",
    "Draw",
    "Letterbox",
    "Pipeline",
    "RandomCrop",
    "RandomErasing",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomVerticalFlip",
    "Rect",
    "Resize",
    "Step",
    "active_target",
    "group_moments",
    "group_norm",
    "group_norm_backward",
    "merge_moments",
    "set_target",
    "set_thread_placement",
    "targets",
]

# Pickles name a class by its module, and must outlive any rearranging of the private ones.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
