"""Trains with Lightning in two processes, which share each epoch of one Loader between them.

The classes are a cat as it is, and its negative. Needs `pip install '.[examples]'`.
"""

import argparse
import io
from pathlib import Path
from typing import Any

import lightning
import PIL.Image
import PIL.ImageOps
import torch
from torch import nn
from torchvision import transforms

from fusenorm.torch import Loader


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 8, 5, stride=4),
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(8, 2),
        )
        self.losses: list[float] = []
        self.samples_seen = 0

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.03)

    def training_step(self, batch: Any) -> torch.Tensor:
        inputs, targets = batch
        loss = nn.functional.cross_entropy(self.layers(inputs), targets)
        self.losses.append(loss.item())
        self.samples_seen += len(targets)
        return loss


def cats(count: int) -> list[tuple[bytes, int]]:
    path, negative = Path(__file__).with_name("cat.jpg"), io.BytesIO()
    PIL.ImageOps.invert(PIL.Image.open(path)).save(negative, "JPEG")
    return [(path.read_bytes(), 0), (negative.getvalue(), 1)] * (count // 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--cats", type=int, default=256)
    options = parser.parse_args()

    transform = transforms.Compose([transforms.RandomResizedCrop(64), transforms.ToTensor()])
    loader = Loader(cats(options.cats), transform, batch_size=16, shuffle=True)
    model = Classifier()
    trainer = lightning.Trainer(
        accelerator="cpu", devices=2, strategy="ddp", max_epochs=options.epochs, barebones=True
    )
    trainer.fit(model, loader)
    print(
        f"rank {trainer.global_rank} saw {model.samples_seen // options.epochs} of the "
        f"{options.cats} samples in each epoch, and its loss went from {model.losses[0]:.2f} to "
        f"{model.losses[-1]:.2f}"
    )


if __name__ == "__main__":
    main()
