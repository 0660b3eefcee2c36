"""Fast, exact CPU kernels for image preprocessing and GroupNorm.

The layer and the dataset wrapper for PyTorch are in `fusenorm.torch`.
"""

from ._core import __version__ as __version__
from ._core import active_target, set_target, targets
from ._image.draw import Draw, Effect, Rect
from ._image.effect_steps import (
    AutoAugment,
    ColorJitter,
    GaussianBlur,
    Grayscale,
    RandAugment,
    RandomAdjustSharpness,
    RandomAffine,
    RandomAutocontrast,
    RandomEqualize,
    RandomGrayscale,
    RandomInvert,
    RandomPosterize,
    RandomRotation,
    RandomSolarize,
    TimmRandAugment,
    TrivialAugmentWide,
)
from ._image.pipeline import Pipeline
from ._image.steps import (
    CenterCrop,
    Letterbox,
    RandomCrop,
    RandomErasing,
    RandomHorizontalFlip,
    RandomResize,
    RandomResizedCrop,
    RandomShortestSize,
    RandomVerticalFlip,
    RandomZoomOut,
    Resize,
    ScaleJitter,
    Step,
)
from ._image.yuv import Yuv
from ._norm.functions import group_moments, group_norm, group_norm_backward, merge_moments
from ._threads import set_thread_placement
from .huggingface._pipeline import from_huggingface

__all__ = [
    "AutoAugment",
    "CenterCrop",
    "ColorJitter",
    "Draw",
    "Effect",
    "GaussianBlur",
    "Grayscale",
    "Letterbox",
    "Pipeline",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomAutocontrast",
    "RandomCrop",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomPosterize",
    "RandomResize",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomShortestSize",
    "RandomSolarize",
    "RandomVerticalFlip",
    "RandomZoomOut",
    "Rect",
    "Resize",
    "ScaleJitter",
    "Step",
    "TimmRandAugment",
    "TrivialAugmentWide",
    "Yuv",
    "active_target",
    "from_huggingface",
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
