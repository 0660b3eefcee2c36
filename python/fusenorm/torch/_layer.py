"""GroupNorm as a module."""

# Disabled for the whole file, since TorchScript reads a type comment in `forward` as its signature.
# mypy: disable-error-code="attr-defined"

from typing import Any, Literal, TypeVar

import torch
from torch import Tensor, nn

from .._arrays import wrong_type
from ._autograd import tensor_group_norm, unfused_group_norm

ModuleT = TypeVar("ModuleT", bound=nn.Module)


class GroupNorm(nn.GroupNorm):
    """`torch.nn.GroupNorm`, with its arguments and `state_dict`, on fusenorm's kernel.

    `activation` applies SiLU or ReLU in the same pass, and may be set later. Tensors that the
    kernel does not take, such as float64 ones and those on other devices, go to PyTorch's.
    """

    activation: str | None
    _was_wrapped = False  # before replace_group_norm converted it

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        activation: Literal["silu", "relu"] | None = None,
        **later_options: Any,
    ) -> None:
        super().__init__(num_groups, num_channels, eps, affine, device, dtype, **later_options)
        self.activation = activation

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "activation" and value is not None:
            if value not in ("silu", "relu"):
                raise ValueError(f"activation is {value!r}, but must be one of 'silu', 'relu'")
            if self._was_wrapped and "forward" in vars(self):
                raise ValueError(
                    "this layer's forward was wrapped before replace_group_norm, so it still runs "
                    "PyTorch's, which has no activation; call replace_group_norm before whatever "
                    "wraps it, such as accelerate's offloading"
                )
        super().__setattr__(name, value)

    def forward(self, input: Tensor) -> Tensor:
        if torch.jit.is_scripting():
            return unfused_group_norm(
                input, self.num_groups, self.weight, self.bias, self.eps, self.activation
            )
        return tensor_group_norm(
            input, self.num_groups, self.weight, self.bias, self.eps, self.activation
        )

    def extra_repr(self) -> str:
        suffix = "" if self.activation is None else f", activation={self.activation!r}"
        return super().extra_repr() + suffix


def replace_group_norm(model: ModuleT) -> ModuleT:
    """Turns each `torch.nn.GroupNorm` in `model` into a `GroupNorm`, in place, and returns `model`.

    The modules stay the same objects, so their parameters, hooks and optimizer state are kept.
    Subclasses of `torch.nn.GroupNorm` have behaviour of their own, and are left alone. A layer
    whose `forward` is already wrapped keeps running PyTorch's, and refuses an `activation`.
    """
    if not isinstance(model, nn.Module):
        raise wrong_type("model", model, "a torch.nn.Module")
    for module in model.modules():
        if type(module) is nn.GroupNorm:
            module.__class__ = GroupNorm
            vars(module).update(activation=None, _was_wrapped="forward" in vars(module))
    return model
