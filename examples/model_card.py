"""Runs a Hugging Face model on a photo, through its own image processor and through fusenorm.

Needs `pip install '.[examples]'`. The first run downloads the model.
"""

# mypy: allow-untyped-calls

import argparse
import timeit
from pathlib import Path

import PIL.Image
import torch
import transformers

import fusenorm as fn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, default=Path(__file__).with_name("cat.jpg"))
    parser.add_argument("--model", default="microsoft/resnet-50", help="a classifier's name")
    options = parser.parse_args()
    try:
        photo = PIL.Image.open(options.photo).convert("RGB")
        processor = transformers.AutoImageProcessor.from_pretrained(options.model)
        pipeline = fn.from_huggingface(processor, output="torch")
    except (OSError, ValueError) as error:
        parser.error(str(error))

    torch.set_num_threads(1)
    model = transformers.AutoModelForImageClassification.from_pretrained(options.model).eval()
    routes = {
        type(processor).__name__: lambda: processor(photo, return_tensors="pt").pixel_values,
        "fusenorm": lambda: pipeline.batch([photo]),
    }
    print(f"{options.model} on a {photo.width}×{photo.height} photo; one thread\n{pipeline}\n")
    for name, route in routes.items():
        seconds = min(timeit.repeat(route, repeat=10, number=10)) / 10
        with torch.inference_mode():
            probability, index = model(route()).logits[0].softmax(0).max(0)
        label = model.config.id2label[int(index)]
        print(f"{name} takes {seconds * 1e6:.0f} µs: {label}, {probability:.2%}")

    theirs, ours = (route() for route in routes.values())
    print(f"\n{(theirs == ours).float().mean():.2%} of the inputs are identical")


if __name__ == "__main__":
    main()
