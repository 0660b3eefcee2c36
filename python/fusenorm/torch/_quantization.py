"""Tells PyTorch's eager quantization, which knows modules by their exact type, about the layer."""

# mypy: allow-untyped-calls

from typing import Any

import torch
from torch import nn

from ._norm.layer import FusedGroupNorm, GroupNorm


class _Converter:
    """`convert` calls `from_float` with a layer whose output's range has been observed."""

    @staticmethod
    def from_float(layer: Any) -> Any:
        from torch.ao.nn import quantized

        if layer.activation is None or isinstance(layer, FusedGroupNorm):
            return quantized.GroupNorm.from_float(layer)
        # PyTorch's quantized GroupNorm has no activation, and the observed range is that after it.
        norm = GroupNorm(
            layer.num_groups,
            layer.num_channels,
            layer.eps,
            layer.affine,
            activation=layer.activation,
        )
        norm.weight, norm.bias = layer.weight, layer.bias
        return nn.Sequential(quantized.DeQuantize(), norm, quantized.Quantize.from_float(layer))


def register() -> None:
    try:
        mappings: Any = torch.ao.quantization.quantization_mappings
        for layer_type in GroupNorm, FusedGroupNorm:
            mappings.DEFAULT_STATIC_QUANT_MODULE_MAPPINGS[layer_type] = _Converter
    except AttributeError:
        pass  # PyTorch has deprecated eager quantization, and will remove it
