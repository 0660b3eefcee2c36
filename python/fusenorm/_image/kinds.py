"""Tells our steps from anything else in a pipeline's list."""

from typing import Any

from . import effect_steps, steps

STEPS: dict[str, Any] = {
    name: kind
    for module in (steps, effect_steps)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and steps.Step in kind.__bases__
}
_BUILT_IN = ("ToTensor", "PILToTensor", "ToImage", "ToDtype", "ConvertImageDtype", "Normalize")


def has_effects(step: steps.Step) -> bool:
    return hasattr(effect_steps, kind_of(step))


def kind_of(step: object) -> str:
    """The name of the step's class here. Raises if it is not one of our steps."""
    for name, kind in STEPS.items():
        if isinstance(step, kind):
            return name
    name = type(step).__name__
    if isinstance(step, type) and step in STEPS.values():
        advice = "call the class to make a step"
    elif name in STEPS:
        advice = f"use fusenorm.{name} in its place"
    elif name in _BUILT_IN:
        advice = "leave it out, and give the pipeline mean= and std= or normalization="
    else:
        advice = f"the steps are {', '.join(STEPS)}"
    raise TypeError(f"{step!r} is not a step of fusenorm: {advice}")
