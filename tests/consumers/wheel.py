"""Usage: wheel.py CAT_PHOTO RESULTS

Uses an installed wheel in an environment that has nothing else but NumPy. RESULTS gets values
by which to compare one architecture's wheel with another's.
"""

import hashlib
import importlib.metadata
import importlib.util
import json
import platform
import sys
from pathlib import Path

import numpy as np

import fusenorm as fn

assert importlib.util.find_spec("PIL") is None
assert fn.__version__ == importlib.metadata.version("fusenorm")
is_x86 = platform.machine() == "x86_64"
assert ("sse4" if is_x86 else "neon") in fn.targets()

photo = Path(sys.argv[1])
pixels = fn.Pipeline(dtype="uint8")(photo)
assert pixels.shape == (3, 300, 451)
assert pixels.sum(dtype=np.int64) == 46_807_549  # as with Pillow

train = fn.Pipeline([fn.RandomResizedCrop(64), fn.ColorJitter(0.4)], normalization="imagenet")
batch = train.batch([photo, photo.read_bytes(), pixels], [0, 0, 0], threads=2)
assert (batch == batch[2]).all()
assert fn.Pipeline([fn.Resize(30)]).batch([photo], pad=True)[1].shape == (1, 30, 45)
assert np.allclose(fn.group_norm(batch, 1).std((1, 2, 3)), 1, atol=1e-3)

try:
    train(photo.read_bytes()[:2000], 0)
    sys.exit("a file that is cut off was read")
except ValueError as error:
    assert "cut off" in str(error)

licensed = {f.parent.name for f in importlib.metadata.files("fusenorm") if "licenses" in f.parts}
assert licensed >= {"licenses", "libhwy", "libjpeg-turbo", "libstdc++", "nanobind"}
assert ("cpu_features" in licensed) == is_x86
maps = Path("/proc/self/maps").read_text().splitlines()
assert all("fusenorm.libs" in line for line in maps if "libjpeg" in line)

results = {
    "tensor": hashlib.sha256(train.batch([photo] * 8, range(8)).tobytes()).hexdigest(),
    "group_norm": fn.group_norm(batch[:1], 3).ravel().tolist(),
}
Path(sys.argv[2]).write_text(json.dumps(results))
print(f"The wheel works on Python {sys.version.split()[0]}, with {fn.active_target()}")
