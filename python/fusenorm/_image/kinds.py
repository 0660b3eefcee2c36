"""Tells our steps from anything else in a pipeline's list."""

from . import effect_steps, steps

_KINDS = tuple(
    kind
    for module in (steps, effect_steps)
    for kind in vars(module).values()
    if isinstance(kind, type) and steps.Step in kind.__bases__
)
_BUILT_IN = ("ToTensor", "PILToTensor", "ToImage", "ToDtype", "ConvertImageDtype", "Normalize")


def has_effects(step: steps.Step) -> bool:
    return hasattr(effect_steps, kind_of(step))


def kind_of(step: object) -> str:
    """The name of the step's class here. Raises if it is not one of our steps."""
    for kind in _KINDS:
        if isinstance(step, kind):
            return kind.__name__
    names = [kind.__name__ for kind in _KINDS]
    name = type(step).__name__
    if isinstance(step, type) and step in _KINDS:
        advice = "call the class to make a step"
    elif name in names:
        advice = f"use fusenorm.{name} in its place"
    elif name in _BUILT_IN:
        advice = "leave it out, and give the pipeline mean= and std= or normalization="
    else:
        advice = f"the steps are {', '.join(names)}"
    raise TypeError(f"{step!r} is not a step of fusenorm: {advice}")
