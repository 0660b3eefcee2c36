"""fusenorm for PyTorch: a GroupNorm layer, and a dataset that runs a pipeline."""

from . import _quantization
from ._dataset import PipelineDataset
from ._layer import GroupNorm, replace_group_norm

__all__ = ["GroupNorm", "PipelineDataset", "replace_group_norm"]

# Pickled models name a class by its module.
GroupNorm.__module__ = PipelineDataset.__module__ = __name__

_quantization.register()
