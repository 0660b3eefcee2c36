"""Hugging Face's image and video processors, on fusenorm's kernels."""

from ._fuse import fuse

__all__ = ["fuse"]

# Pickles name it by its module.
fuse.__module__ = __name__
