"""Pickles one of everything that the installed fusenorm can pickle, and notes what each does.

Usage: python make.py FORMAT

It writes format-FORMAT.pickle and format-FORMAT.json, which test_stored.py reads. They are never
made again: a new release adds a format. Use the oldest PyTorch allowed, since later versions open
its tensors and transforms, but not always the other way round.

| Format | Built from | With                            |
| ------ | ---------- | ------------------------------- |
| 1      | 6f9422a    | PyTorch 2.4.0, torchvision 0.19 |
| 2      | 1c96ff8    | PyTorch 2.4.0, torchvision 0.19 |
"""

import hashlib
import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch import nn
from torch.utils.data import DistributedSampler

import fusenorm as fn
import fusenorm.torch as ft

HEIGHT, WIDTH = 14, 18


def pixels(number=0, channels=3):
    places = np.arange(HEIGHT * WIDTH * channels).reshape(HEIGHT, WIDTH, channels)
    return ((places * places // 7 + 37 * number) % 251).astype(np.uint8)


def samples(count=3):
    """As tensors, since NumPy 1 cannot open the arrays that NumPy 2 pickles."""
    return [(torch.from_numpy(pixels(number)), number) for number in range(count)]


def features():
    return torch.from_numpy(pixels(channels=4)[:3, :3] / 64 - 2).float().permute(2, 0, 1)[None]


def at_epoch(epoch, thing):
    thing.set_epoch(epoch)
    return thing


def with_weights(model):
    for parameter in model.parameters():
        parameter.data = torch.linspace(-1, 1.5, parameter.numel()).view_as(parameter).clone()
    return model


def network():
    layers = nn.GroupNorm(2, 4), nn.SiLU(), nn.Conv2d(4, 4, 1), nn.GroupNorm(1, 4), nn.ReLU(True)
    return with_weights(nn.Sequential(*layers, nn.GroupNorm(4, 4, affine=False)))


def training(**options):
    steps = [fn.RandomResizedCrop(8), fn.RandomHorizontalFlip(), fn.RandomErasing()]
    return fn.Pipeline(steps, normalization="imagenet", **options)


def objects_of_format_1():
    """Each name starts with its kind, which `outcome` goes by."""
    steps = {
        "resized crop": [fn.RandomResizedCrop((8, 6), (0.3, 0.9), (0.5, 2), "bicubic", False)],
        "validation": [fn.Resize(10, "nearest", max_size=12), fn.CenterCrop((8, 16), fill=9)],
        "padded crop": [fn.RandomCrop(12, (1, 2, 3, 4), padding_mode="reflect")],
        "large crop": [fn.RandomCrop(20, pad_if_needed=True, fill=(1, 2, 3))],
        "letterbox": [fn.Letterbox(24, enlarge=False, fill=7, interpolation="bicubic")],
        "flips": [fn.RandomHorizontalFlip(0.9), fn.RandomVerticalFlip(0.9)],
        "noise": [fn.RandomErasing(1, (0.1, 0.3), (0.5, 2), "random")],
    }
    options = {
        "defaults": {},
        "constants": {"mean": (1, 2, 3), "std": (50, 60, 70), "pixel_units": True},
        "half": {"normalization": "cifar", "dtype": "float16", "layout": "nhwc"},
        "blocked": {"dtype": torch.bfloat16, "layout": "nc4hw4", "output": "torch"},
        "bytes": {"dtype": "uint8", "bgr_input": True},
        "streaming": {"normalization": "mlperf", "bgr_output": True, "stores": "streaming"},
    }
    keyed = [{"id": number, "photo": image} for image, number in samples()]
    return {
        **{f"steps: {name}": each for name, each in steps.items()},
        **{f"pipeline: {name}": fn.Pipeline(each, seed=3) for name, each in steps.items()},
        **{f"pipeline: {name}": fn.Pipeline([], **each) for name, each in options.items()},
        "pipeline: no seed": training(),
        "draw: training": training(seed=1).sample(HEIGHT, WIDTH, 4, 1),
        "draw: noise": fn.Pipeline(steps["noise"]).sample(HEIGHT, WIDTH, 0),
        "dataset: no seed": ft.PipelineDataset(samples(), training()),
        "dataset: no seed, epoch 2": at_epoch(2, ft.PipelineDataset(samples(), training())),
        "dataset: seed": ft.PipelineDataset(samples(), training(seed=5)),
        "dataset: seed, epoch 3": at_epoch(3, ft.PipelineDataset(samples(), training(seed=5))),
        "dataset: field": ft.PipelineDataset(keyed, training(output="torch"), field="photo"),
        "model: layer": with_weights(ft.GroupNorm(2, 4, eps=1e-3)),
        "model: layer with silu": with_weights(ft.GroupNorm(2, 4, activation="silu")),
        "model: layer with relu": ft.GroupNorm(2, 4, affine=False, activation="relu"),
        "model: swapped": ft.replace_group_norm(network()),
    }


def pipelines_of_format_2():
    steps = {
        "random filter": [fn.RandomResizedCrop(8, interpolation="random")],
        "random resize": [fn.RandomResize(6, 12, "lanczos")],
        "shortest size": [fn.RandomShortestSize((6, 8, 10), 11)],
        "scale jitter": [fn.ScaleJitter((12, 10), (0.5, 1.5))],
        "rounding": [
            fn.Resize(11, max_size=13, rounding="huggingface"),
            fn.CenterCrop(7, rounding="huggingface"),
        ],
        "stride": [fn.Letterbox(32, center=False, stride=8)],
        "colours": [fn.ColorJitter(0.4, 0.4, (0.5, 1.5), 0.1, p=0.9), fn.RandomGrayscale(0.3)],
        "grey": [fn.Grayscale(3)],
        "tables": [fn.RandomSolarize(100, 1), fn.RandomPosterize(5, 1), fn.RandomInvert(1)],
        "histograms": [fn.RandomAutocontrast(1), fn.RandomEqualize(1)],
        "filters": [fn.RandomAdjustSharpness(2, 1), fn.GaussianBlur((3, 5), (0.5, 1.5))],
        "rotation": [fn.RandomRotation(30, "bilinear", center=(4, 5), fill=(1, 2, 3))],
        "affine": [fn.RandomAffine(20, (0.1, 0.2), (0.8, 1.2), 10, "bicubic", fill=5)],
        "policies": [fn.RandAugment(3, 12), fn.TrivialAugmentWide(), fn.AutoAugment("cifar10")],
        "timm": [fn.TimmRandAugment(magnitude=9, magnitude_std=0.5, increasing=True)],
    }
    options = {
        "pillow": {"pillow": 13, "input_layout": "nhwc"},
        "files": {"draft": True, "max_pixels": 10**6, "orientation": "exif"},
        "quantize": {"normalization": "imagenet", "dtype": "int8", "quantize": (0.02, -3)},
        "turned": {"orientation": 6, "fill": 200, "background": (10, 20, 30)},
    }
    framed = [fn.Resize(9), fn.CenterCrop(12)]
    warp = fn.Effect("affine", (1, 0.2, 0, 0.1, 1, -1), "bilinear", (4, 5, 6))
    return {
        **{f"steps: {name}": each for name, each in steps.items()},
        **{f"pipeline: {name}": fn.Pipeline(each, seed=3) for name, each in steps.items()},
        **{f"pipeline: {name}": fn.Pipeline(framed, **each) for name, each in options.items()},
        "draw: effects": fn.Pipeline(steps["policies"]).sample(HEIGHT, WIDTH, 2, view=1),
        "draw: turned": training().sample(HEIGHT, WIDTH, 2, orientation=6),
        "effects: each form": (fn.Effect("invert"), fn.Effect("contrast", [1.5]), warp),
    }


def datasets_of_format_2():
    boxes = torch.tensor([[0.0, 0, 1, 1], [2, 3, 15, 12], [6, 1, 18, 9]])
    scenes = [
        (image, {"mask": image[..., 0] % 5, "boxes": boxes, "labels": torch.arange(3)})
        for image, _ in samples()
    ]
    places = {"mask": (1, "mask"), "boxes": (1, "boxes"), "per_box": [(1, "labels")]}
    turning = fn.Pipeline([fn.RandomResizedCrop(8), fn.RandomRotation(30)], seed=2)
    views = [training(), turning]
    return {
        "dataset: mask": ft.PipelineDataset(scenes, turning, mask=(1, "mask"), mask_fill=255),
        "dataset: boxes": ft.PipelineDataset(scenes, training(), boxes=(1, "boxes")),
        "dataset: views": ft.PipelineDataset(samples(), views),
        "dataset: everything": at_epoch(
            1, ft.PipelineDataset(scenes, views, min_box_size=2, **places)
        ),
    }


def transforms_and_loaders_of_format_2():
    from torchvision import transforms as classic
    from torchvision.transforms import v2

    def recipe(module, *between):
        crop = module.RandomResizedCrop(8), module.RandomHorizontalFlip()
        return module.Compose([*crop, *between, module.ToTensor(), module.Normalize([0.5], [0.2])])

    def loader(pipeline, **options):
        planar = [(image.permute(2, 0, 1), target) for image, target in samples(5)]
        return ft.Loader(planar, pipeline, 2, threads=2, **options)

    def after_a_pass(loader):
        list(loader)
        return loader

    generator = torch.Generator().manual_seed(1)
    sampler = DistributedSampler(range(5), num_replicas=2, rank=1)
    return {
        "transform: classic": ft.fuse(recipe(classic)),
        "transform: seed": ft.fuse(recipe(classic, classic.ColorJitter(0.4, 0.4)), seed=7),
        "transform: v2": ft.fuse(recipe(v2)),
        "transform: partly fused": ft.fuse(recipe(classic, classic.Pad(1, padding_mode="edge"))),
        "transform: pipeline": ft.fuse(training(seed=4), seed=1),
        "dataset: transform": ft.PipelineDataset(samples(), ft.fuse(training(), seed=2)),
        "loader: no seed": loader(training()),
        "loader: seed": loader(training(seed=6), drop_last=True),
        "loader: transform": loader(ft.fuse(classic.RandomCrop(8), seed=2)),
        "loader: epoch 4": at_epoch(4, loader(training())),
        "loader: after a pass": after_a_pass(loader(training())),
        "loader: repeats": loader(training(), sampler=[3, 1, 3, 3]),
        "loader: one rank": after_a_pass(loader(training(), sampler=sampler)),
        "shuffled: no seed": loader(training(), shuffle=True),
        "shuffled: after a pass": after_a_pass(loader(training(), shuffle=True)),
        "shuffled: generator": loader(training(seed=6), shuffle=True, generator=generator),
    }


def objects_of_format_2():
    return {
        **objects_of_format_1(),
        **pipelines_of_format_2(),
        **datasets_of_format_2(),
        **transforms_and_loaders_of_format_2(),
        "frame: nv12": fn.Yuv.nv12(torch.from_numpy(pixels()[:12, :, 0].copy()), matrix="bt709"),
        "model: fused": ft.replace_group_norm(network(), example_inputs=(features(),)),
    }


def outcome(name, thing):
    """What an object does, as JSON's types."""
    kind = name.split(":")[0]
    if kind == "model":  # as numbers, since the last bit depends on the target
        input = features().requires_grad_()
        output = thing(input)
        (gradient,) = torch.autograd.grad(output, input, features().flip(1))
        return [round(value, 6) for value in torch.cat([output, gradient]).flatten().tolist()]
    return digest(_results(kind, thing))


def _results(kind, thing):
    keys = [(index, index % 3) for index in range(6)]
    match kind:
        case "steps":
            return _results("pipeline", fn.Pipeline(thing, seed=1))
        case "pipeline":
            return [thing(pixels(), index, epoch) for index, epoch in keys]
        case "draw":
            # The release ran a draw's colour effects only in a pipeline that had such a step.
            idle = [fn.RandomInvert(0)] if getattr(thing, "effects", ()) else []
            erasing = fn.RandomErasing(value="random")
            pipeline = fn.Pipeline([fn.RandomResizedCrop(8), *idle, erasing])
            return [pipeline(pixels(), draw=thing), thing.to_output([[3, 4]]).round(6)]
        case "effects":
            whole, size = fn.Rect(0, 0, HEIGHT, WIDTH), (HEIGHT, WIDTH)
            draw = fn.Draw(source=size, crop=whole, resized=size, window=whole, effects=thing)
            return fn.Pipeline([fn.RandomInvert()])(pixels(), draw=draw)
        case "frame":
            return fn.Pipeline()(thing)
        case "transform":
            image = PIL.Image.fromarray(pixels())
            return [thing(image, index=index, epoch=epoch) for index, epoch in keys]
        case "dataset":
            as_stored = [thing[index] for index in range(len(thing))]
            return [as_stored, at_epoch(9, thing)[1]]
        case "loader":
            return [len(thing), list(thing), list(thing)]
        case "shuffled":  # the order comes from PyTorch's generator, and is not stored
            passes = [[torch.cat(part) for part in zip(*thing, strict=True)] for _ in range(2)]
            return [inputs[targets.argsort()] for inputs, targets in passes]
    raise ValueError(f"no object is of the kind {kind!r}")


def digest(value):
    if isinstance(value, dict):
        return {key: digest(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [digest(item) for item in value]
    if isinstance(value, int):
        return value
    is_tensor = isinstance(value, torch.Tensor)
    bits = value.contiguous().view(torch.uint8).numpy() if is_tensor else value
    return f"{value.dtype} {tuple(value.shape)} {hashlib.sha256(bits.tobytes()).hexdigest()[:12]}"


def main(number):
    warnings.simplefilter("ignore")
    objects = {"1": objects_of_format_1, "2": objects_of_format_2}[number]()
    # Each is pickled alone, so that one which fails to open hides no other.
    pickles = {name: pickle.dumps(thing) for name, thing in objects.items()}
    lines = [f"{json.dumps(name)}: {json.dumps(outcome(name, objects[name]))}" for name in objects]
    path = Path(__file__).with_name(f"format-{number}.pickle")
    path.write_bytes(pickle.dumps(pickles))
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1])
