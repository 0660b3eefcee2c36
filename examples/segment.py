"""Trains a small network to find the bright parts of a cat, from a JPEG and its mask.

The transform is torchvision's. The Loader fuses it, and moves each mask with its image.
Needs `pip install '.[examples]'`.
"""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch import nn
from torchvision import tv_tensors
from torchvision.transforms import v2

from fusenorm.torch import Loader

IGNORED = 255  # the label of the padding

TRANSFORM = v2.Compose(
    [
        v2.RandomShortestSize([80, 120, 160]),
        v2.RandomCrop(96, pad_if_needed=True, fill={tv_tensors.Mask: IGNORED, "others": 0}),
        v2.RandomHorizontalFlip(),
        v2.ToImage(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()

    path = Path(__file__).with_name("cat.jpg")
    is_bright = np.asarray(PIL.Image.open(path).convert("L")) > 120
    samples = [(path, tv_tensors.Mask(is_bright.astype(np.uint8)))] * 128
    loader = Loader(samples, TRANSFORM, batch_size=8, shuffle=True)

    model = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 2, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for epoch in range(options.epochs):
        right = labelled = 0
        for inputs, masks in loader:
            scores = model(inputs)
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(scores, masks.long(), ignore_index=IGNORED)
            torch.autograd.backward(loss)
            optimizer.step()
            right += int((scores.argmax(1) == masks).sum())
            labelled += int((masks != IGNORED).sum())
        print(f"epoch {epoch}: {right / labelled:.1%} of the pixels are right")


if __name__ == "__main__":
    main()
