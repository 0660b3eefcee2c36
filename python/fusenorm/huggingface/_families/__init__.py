"""The processors that `fuse` knows, by the names of their classes.

A family is a function from a Call and its images to the data that the original returns. It works
out the draws and where each lands, as far as it can with the original's own functions.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from .._settings import DETECTORS, PROCESSORS
from . import gemma3, got_ocr2, idefics3, llava, one_image, qwen2_vl, siglip2


class Family(NamedTuple):
    plan: Callable[..., dict[str, Any]]
    settings: tuple[str, ...]  # those that it knows beyond the common ones


FAMILIES = {
    **{
        f"{kind}ImageProcessor": Family(
            functools.partial(one_image.plain, kind), one_image.SETTINGS
        )
        for kind in PROCESSORS
    },
    **{
        f"{kind}ImageProcessor": Family(
            functools.partial(one_image.detector, kind), one_image.DETECTOR_SETTINGS
        )
        for kind in DETECTORS
    },
    "Gemma3ImageProcessor": Family(gemma3.images, gemma3.SETTINGS),
    "Glm4vImageProcessor": Family(qwen2_vl.images, qwen2_vl.SETTINGS),
    "GotOcr2ImageProcessor": Family(got_ocr2.images, got_ocr2.SETTINGS),
    "Idefics3ImageProcessor": Family(idefics3.images, idefics3.SETTINGS),
    "LlavaNextImageProcessor": Family(llava.images, llava.SETTINGS),
    "LlavaOnevisionImageProcessor": Family(llava.images, llava.SETTINGS),
    "PixtralImageProcessor": Family(one_image.pixtral, one_image.PIXTRAL_SETTINGS),
    "Qwen2VLImageProcessor": Family(qwen2_vl.images, qwen2_vl.SETTINGS),
    "Qwen2VLVideoProcessor": Family(qwen2_vl.videos, qwen2_vl.VIDEO_SETTINGS),
    "Qwen3VLVideoProcessor": Family(qwen2_vl.videos, qwen2_vl.VIDEO_SETTINGS),
    "Siglip2ImageProcessor": Family(siglip2.images, siglip2.SETTINGS),
    "SmolVLMImageProcessor": Family(idefics3.images, idefics3.SETTINGS),
}
