#!/usr/bin/env python3
"""Usage: through_ctypes.py LIBRARY HEADER

Calls the shared C API as a foreign language does, with its own copies of the structs' layouts.
They are those of version 0.1, which the library must go on taking.
"""

import ctypes
import re
import subprocess
import sys
import unittest
from ctypes import (
    Structure,
    byref,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_void_p,
    sizeof,
)
from pathlib import Path

LIBRARY, HEADER = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
api = ctypes.CDLL(str(LIBRARY))
api.fusenorm_target_name.restype = api.fusenorm_active_target.restype = c_char_p

OK, INVALID_ARGUMENT = 0, 1
LETTERBOX, U8, NHWC, NV12, BOXES_TO_SOURCE = 2, 3, 1, 5, 3


def struct(*groups):
    """Each group is a type and the names of neighbouring fields that have it."""
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Struct", (Structure,), {"_fields_": fields})


Buffer = struct((c_void_p, "data"), (c_size_t, "bytes"))
Step = struct(
    (c_size_t, "struct_size"),
    (c_int32, "kind filter antialias rounding"),
    (c_int64, "height width short_side max_size stride"),
    (c_int32, "enlarge center"),
    (c_int64 * 4, "padding"),
    (c_int32, "pad_if_needed padding_mode"),
    (c_double, "p"),
    (c_double * 2, "scale ratio"),
    (c_double, "brightness contrast saturation hue"),
    (c_int32, "num_ops magnitude"),
    (c_uint8 * 4, "fill"),
    (c_int32, "erases_with_noise"),
)
Options = struct(
    (c_size_t, "struct_size"),
    (c_int32, "channels"),
    (c_float * 4, "mean stddev"),
    (c_int32, "dtype layout bgr_output"),
    (c_float, "quantization_scale"),
    (c_int32, "zero_point pillow streams"),
)
Image = struct(
    (c_size_t, "struct_size"),
    (c_int32, "format orientation"),
    (c_int64, "height width"),
    (struct((Buffer, "memory"), (c_int64, "row_stride pixel_stride")) * 3, "planes"),
    (c_int32, "yuv_matrix full_range"),
)
Output = struct(
    (c_size_t, "struct_size"),
    (Buffer, "memory"),
    (c_int64, "row_stride plane_stride image_stride padded_height padded_width"),
    (Buffer, "mask"),
)
GroupNorm = struct(
    (c_size_t, "struct_size"),
    (c_int64, "batch channels spatial groups"),
    (c_double, "epsilon"),
    (c_int32, "dtype float32_weights layout activation"),
    (c_int64, "part_index part_count"),
    (Buffer, "x gamma beta moments y dy dx dgamma dbeta"),
)


def call(name, *arguments):
    message = (c_char * 256)()
    status = getattr(api, f"fusenorm_{name}")(*arguments, message)
    if status != OK:
        raise ValueError(status, message.value.decode())


def new(kind, name, *arguments, **fields):
    made = kind()
    call(f"{name}_init", byref(made), c_size_t(sizeof(made)), *arguments)
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def buffer_of(array):
    return Buffer(ctypes.addressof(array), sizeof(array))


class ForeignCaller(unittest.TestCase):
    def test_exactly_the_headers_functions_are_exported(self):
        declared = set(re.findall(r"\b(fusenorm_\w+)\(", HEADER.read_text()))
        listing = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
        self.assertEqual({line.split()[-1] for line in listing.splitlines()}, declared)

    def test_a_frame_is_letterboxed_on_a_pool(self):
        step = new(Step, "step", LETTERBOX, height=4, width=4)
        options = new(Options, "options", dtype=U8, layout=NHWC)
        pipeline, pool, one = c_void_p(), c_void_p(), c_size_t(1)
        call("pipeline_create", byref(step), one, byref(options), byref(pipeline))
        self.addCleanup(api.fusenorm_pipeline_destroy, pipeline)
        call("pool_create", 2, byref(pool))
        self.addCleanup(api.fusenorm_pool_destroy, pool)

        frame = (c_uint8 * 12)(*range(1, 9), *[128] * 4)
        image = new(Image, "image", format=NV12, height=2, width=4, orientation=6, full_range=1)
        image.planes[0].memory = buffer_of(frame)
        tensor = (c_uint8 * 48)()
        output = new(Output, "output", memory=buffer_of(tensor))
        call("pipeline_run", pipeline, byref(image), None, one, byref(output), pool)
        self.assertEqual(tensor[::3], [v for x in range(1, 5) for v in (114, x + 4, x, 114)])

        box = (c_double * 4)(0, 0, 2, 3)
        call("pipeline_map", pipeline, byref(image), None, BOXES_TO_SOURCE, box, one)
        self.assertEqual(box[:], [0, 1, 3, 2])

    def test_group_norm_on_every_target(self):
        self.addCleanup(call, "set_target", api.fusenorm_active_target())
        names = [api.fusenorm_target_name(c_size_t(index)) for index in range(8)]
        self.assertEqual(names[names.index(None) - 1], b"scalar")
        for name in filter(None, names):
            call("set_target", name)
            x = (c_float * 4)(10000, 10001, 10002, 10003)
            sizes = {"batch": 1, "channels": 2, "spatial": 2, "groups": 1}
            spec = new(GroupNorm, "group_norm", x=buffer_of(x), y=buffer_of(x), **sizes)
            call("group_norm_forward", byref(spec), None)
            self.assertEqual(
                [round(value, 5) for value in x], [-1.34164, -0.44721, 0.44721, 1.34164]
            )

    def test_an_error_has_a_code_and_a_message(self):
        with self.assertRaisesRegex(
            ValueError, f"{INVALID_ARGUMENT}, 'image has a struct_size of 4"
        ):
            call("image_init", byref(Image()), c_size_t(4))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
