"""fusenorm for PyTorch: fused transforms, a loader, a dataset for pipelines, and GroupNorm."""

from . import _quantization
from ._dataset import PipelineDataset
from ._fuse import FusedTransform, fuse
from ._layer import GroupNorm, replace_group_norm
from ._loader import Loader

__all__ = ["FusedTransform", "GroupNorm", "Loader", "PipelineDataset", "fuse", "replace_group_norm"]

# Pickled models name a class by its module.
GroupNorm.__module__ = PipelineDataset.__module__ = __name__
FusedTransform.__module__ = Loader.__module__ = __name__

_quantization.register()
