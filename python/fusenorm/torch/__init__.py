"""fusenorm for PyTorch: fused transforms, a loader, a dataset for pipelines, and GroupNorm."""

from ._data.dataset import PipelineDataset
from ._data.loader import Loader
from ._fuse.transform import FusedTransform, fuse
from ._norm.layer import FusedGroupNorm, GroupNorm, replace_group_norm

__all__ = [
    "FusedGroupNorm",
    "FusedTransform",
    "GroupNorm",
    "Loader",
    "PipelineDataset",
    "fuse",
    "replace_group_norm",
]

# Pickles name a class by its module, and must outlive any rearranging of the private ones.
for _class in FusedGroupNorm, FusedTransform, GroupNorm, Loader, PipelineDataset:
    _class.__module__ = __name__
