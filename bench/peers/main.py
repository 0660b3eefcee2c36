"""Measures fusenorm beside other libraries, from Python."""

import argparse
import ctypes
import importlib.metadata
import platform
import re
import sys
from pathlib import Path

import cv2
import torch

import augmentation_peers
import fusenorm as fn
import group_norm_peers
import image_peers
import loader_peers
import overhead
import serving_peers
from comparison import Settings
from peer_report import markdown, plot

SECTIONS = {
    "normalize": image_peers.normalize,
    "recipes": image_peers.recipes,
    "augmentation": augmentation_peers.augmentation,
    "serving": serving_peers.serving,
    "forward": group_norm_peers.forward,
    "backward": group_norm_peers.backward,
    "loader": loader_peers.loader,
    "overhead": overhead.overhead,
}
PEERS = [
    "torch",
    "torchvision",
    "timm",
    "transformers",
    "albumentations",
    "nvidia-dali-cuda120",
    "pillow",
    "opencv-python-headless",
    "onnxruntime",
    "numpy",
]


def keep_allocator_warm() -> None:
    """Has glibc keep freed memory, or peers would pay page faults for each temporary tensor."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is not None:
        trim_threshold, mmap_max = -1, -4
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)


def describe(settings: Settings) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS)
    return (
        f"{model[1] if model else platform.machine()}, target {fn.active_target()}, "
        f"{settings.threads} thread(s) each. Python {platform.python_version()}, {versions}.\n"
        f"The contenders take turns in {settings.rounds} warmed rounds, and each call allocates "
        "its result. A ratio is the median, over the rounds, of a peer's time over fusenorm's in "
        "the same round. It is in bold where fusenorm loses.\n"
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/run peers", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--threads", type=positive, default=1, help="for every library")
    parser.add_argument("--workers", type=positive, default=2, help="of each loader")
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument("--plot", type=Path, help="write the headline rows as a PNG or SVG file")
    options = parser.parse_args()
    for name in options.sections:
        if name not in SECTIONS:
            parser.error(f"no section is named {name!r}; choose from {', '.join(SECTIONS)}")

    settings = Settings(options.threads, options.workers, options.rounds)
    keep_allocator_warm()
    torch.set_num_threads(settings.threads)
    cv2.setNumThreads(settings.threads)
    print(describe(settings))
    tables = []
    for name in options.sections or SECTIONS:
        print(f"Measuring {name}", file=sys.stderr)
        for table in SECTIONS[name](settings):
            print(markdown(table), flush=True)
            tables.append(table)
    if options.plot:
        headlines = [headline for table in tables for headline in table.headlines]
        if not headlines:
            parser.error("these sections have no headline rows to plot")
        plot(headlines, options.plot)


if __name__ == "__main__":
    main()
