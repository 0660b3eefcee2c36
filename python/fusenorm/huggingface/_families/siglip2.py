"""SigLIP 2: each image's patches, with their channels last, padded to one length."""

from typing import Any

import numpy as np

from .._call import Call, Pixels, empty, require, size_of

SETTINGS = ("patch_size", "max_num_patches")


def images(call: Call, given: list[Pixels]) -> dict[str, Any]:
    side, length = (call.settings[key] for key in SETTINGS)
    values = empty(len(given), length, 3 * side * side)
    rows, mask, shapes = (
        values.reshape(len(given) * length, -1),
        np.zeros((len(given), length), np.int32),
        [],
    )
    for i, image in enumerate(given):
        size = size_of(image)
        if call.settings["do_resize"]:
            size = call.module.get_image_size_for_max_num_patches(*size, side, length)
        shapes.append((size[0] // side, size[1] // side))
        count = shapes[i][0] * shapes[i][1]
        require(count <= length, "no more patches than max_num_patches")
        call.write_patches([image], size, (side, 1, 1), rows, i * length, "nhwc")
        values[i, count:], mask[i, :count] = 0, 1
    return {
        "pixel_values": call.stacked(values),
        "pixel_attention_mask": call.stacked(mask),
        "spatial_shapes": shapes,
    }
