"""Classifies a photo with a timm model, through the model's own transform and through fusenorm.

Needs `pip install '.[examples]'`. The first run downloads the model from Hugging Face.
"""

# mypy: allow-untyped-calls

import argparse
import math
import timeit
from pathlib import Path
from typing import Any

import PIL.Image
import timm
import torch
from timm.data.config import resolve_model_data_config
from timm.data.imagenet_info import ImageNetInfo
from timm.data.transforms_factory import create_transform

import fusenorm as fn

MODEL = "hf_hub:timm/resnet18.a1_in1k"


def pipeline_for(config: dict[str, Any]) -> fn.Pipeline:
    """timm's evaluation transform for a square input and a centre crop."""
    side = config["input_size"][-1]
    resize = fn.Resize(math.floor(side / config["crop_pct"]), config["interpolation"])
    pillow = 13 if int(PIL.__version__.split(".")[0]) >= 13 else 12
    return fn.Pipeline(
        [resize, fn.CenterCrop(side)],
        mean=config["mean"],
        std=config["std"],
        output="torch",
        pillow=pillow,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, default=Path(__file__).with_name("cat.jpg"))
    try:
        photo = PIL.Image.open(parser.parse_args().photo).convert("RGB")
    except OSError as error:
        parser.error(str(error))

    torch.set_num_threads(1)
    model = timm.create_model(MODEL, pretrained=True).eval()
    config = resolve_model_data_config(model)
    transforms = {"timm": create_transform(**config), "fusenorm": pipeline_for(config)}
    labels = ImageNetInfo()

    print(f"{MODEL} on a {photo.width}×{photo.height} photo; one thread, {fn.active_target()}")
    inputs = []
    for name, transform in transforms.items():
        timer = timeit.Timer("transform(photo)", globals={"transform": transform, "photo": photo})
        seconds = min(timer.repeat(repeat=10, number=20)) / 20
        inputs.append(transform(photo))
        with torch.inference_mode():
            top = model(inputs[-1][None])[0].softmax(0).topk(5)
        print(f"\n{name}'s transform takes {seconds * 1e6:.0f} µs")
        for probability, index in zip(top.values.tolist(), top.indices.tolist(), strict=True):
            print(f"  {probability:7.2%}  {labels.index_to_description(index)}")

    same = (inputs[0] == inputs[1]).float().mean()
    levels = ((inputs[0] - inputs[1]).abs().amax((1, 2)) * torch.tensor(config["std"]) * 255).max()
    print(f"\n{same:.2%} of the inputs are identical. Largest difference: {levels:.0f} grey levels")


if __name__ == "__main__":
    main()
