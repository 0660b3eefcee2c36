"""GroupNorm as a module."""

# Disabled for the whole file, since TorchScript reads a type comment in `forward` as its signature.
# mypy: disable-error-code="attr-defined"

from typing import Any, Literal, TypeVar

import torch
from torch import Tensor, nn

from ..._arrays import wrong_type
from ..._norm.autograd import tensor_group_norm, unfused_group_norm
from .example_run import activations_after

ModuleT = TypeVar("ModuleT", bound=nn.Module)


class GroupNorm(nn.GroupNorm):
    """`torch.nn.GroupNorm`, with its arguments and `state_dict`, on fusenorm's kernel.

    `activation` applies SiLU or ReLU in the same pass, and may be set later. Tensors that the
    kernel does not take, such as float64 ones and those on other devices, go to PyTorch's.
    """

    activation: str | None
    _applies_activation = True
    __constants__ = (*nn.GroupNorm.__constants__, "_applies_activation")  # type: ignore[assignment]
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
        activation = self.activation if self._applies_activation else None
        if torch.jit.is_scripting():
            return unfused_group_norm(
                input, self.num_groups, self.weight, self.bias, self.eps, activation
            )
        # Module.__getattr__ would take a fifth of a small tensor's time to look in the same place.
        parameters = self._parameters
        if "weight" in parameters and "bias" in parameters:
            weight, bias = parameters["weight"], parameters["bias"]
        else:  # pruned, parametrized or sharded
            weight, bias = self.weight, self.bias
        return tensor_group_norm(input, self.num_groups, weight, bias, self.eps, activation)

    def extra_repr(self) -> str:
        suffix = "" if self.activation is None else f", activation={self.activation!r}"
        return super().extra_repr() + suffix


class FusedGroupNorm(GroupNorm):
    """A layer whose result the model itself passes to `activation`, as an example run has shown.

    The layer leaves that activation to the model, and refuses to be given one. Setting
    `activation` to None makes it an ordinary layer again.
    """

    # Not a forward of its own, which a wrapper could go on calling after the class has changed.
    _applies_activation = False

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "activation":
            if value is not None:
                raise ValueError(
                    f"the model already applies {self.activation} after this layer, so it takes no "
                    "activation; take that call out of the model, and set activation to None first"
                )
            self.__class__ = GroupNorm  # type: ignore[assignment]
        nn.Module.__setattr__(self, name, value)


def replace_group_norm(model: ModuleT, example_inputs: Any = None) -> ModuleT:
    """Turns each `torch.nn.GroupNorm` in `model` into a `GroupNorm`, in place, and returns `model`.

    The modules stay the same objects, so their parameters, hooks and optimizer state are kept.
    Subclasses of `torch.nn.GroupNorm` have behaviour of their own, and are left alone. A layer
    whose `forward` is already wrapped keeps running PyTorch's, and refuses an `activation`.

    Args:
        example_inputs: The arguments of one call of the model, as a tuple or by name in a dict.
            The model is run on them once, and each norm whose result feeds only a SiLU or a ReLU
            becomes a `FusedGroupNorm`. That changes neither the results nor the speed.
    """
    if not isinstance(model, nn.Module):
        raise wrong_type("model", model, "a torch.nn.Module")
    activations = {}
    if example_inputs is not None:
        layers = [module for module in model.modules() if _can_fuse(module)]
        activations = activations_after(layers, model, example_inputs)
    for module in model.modules():
        if type(module) is nn.GroupNorm:
            module.__class__ = GroupNorm
            vars(module).update(activation=None, _was_wrapped="forward" in vars(module))
        if module in activations:
            module.__class__ = FusedGroupNorm
            vars(module).update(activation=activations[module])
    return model


def _can_fuse(module: nn.Module) -> bool:
    is_plain = type(module) in (nn.GroupNorm, GroupNorm) and "forward" not in vars(module)
    return is_plain and getattr(module, "activation", None) is None
