"""GroupNorm as functions.

`functions` needs only NumPy. The other modules import PyTorch, so it loads them when it first meets
a tensor.
"""
