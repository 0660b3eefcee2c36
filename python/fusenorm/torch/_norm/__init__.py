"""GroupNorm as a layer of a model."""
