"""Opens the pickles of earlier versions. All the code that exists only for them is here.

They name private modules that have since moved or gone. Importing any such name imports
`fusenorm.torch` first, which puts a module with what the pickles need in its place.
"""

import sys
import types

from ._norm.layer import FusedGroupNorm


def _register_old_module(name: str, **classes: object) -> None:
    module = types.ModuleType(f"fusenorm.torch.{name}")
    vars(module).update(classes)
    sys.modules[module.__name__] = module


_register_old_module("_layer", FusedGroupNorm=FusedGroupNorm)
