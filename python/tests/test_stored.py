"""What earlier builds pickled still opens, and does what it did. stored/make.py made the files."""

import io
import json
import pickle
import sys
from pathlib import Path

import pytest
from stored.make import outcome

FOLDER = Path(__file__).with_name("stored")
STORED = [
    pytest.param(name, data, outcomes[name], id=f"{path.stem}, {name}")
    for path in sorted(FOLDER.glob("*.pickle"))
    for outcomes in [json.loads(path.with_suffix(".json").read_text())]
    for name, data in pickle.loads(path.read_bytes()).items()
]


def assert_does(name, thing, expected):
    is_float = name.startswith("model")
    assert outcome(name, thing) == (pytest.approx(expected, abs=1e-4) if is_float else expected)


def test_both_formats_are_there():
    assert {each.id.split(",")[0] for each in STORED} >= {"format-1", "format-2"}


@pytest.mark.parametrize(("name", "data", "expected"), STORED)
def test_a_stored_object_does_what_it_did(name, data, expected):
    assert_does(name, pickle.loads(data), expected)


@pytest.mark.parametrize(("name", "data", "expected"), STORED)
def test_it_can_be_stored_again(name, data, expected):
    assert_does(name, pickle.loads(pickle.dumps(pickle.loads(data))), expected)


@pytest.mark.parametrize(("name", "data", "expected"), STORED)
def test_a_new_pickle_names_only_public_classes(name, data, expected):
    class Strict(pickle.Unpickler):
        def find_class(self, module, class_name):
            if module.startswith("fusenorm"):
                assert module in ("fusenorm", "fusenorm.torch")
                assert class_name in sys.modules[module].__all__
            return super().find_class(module, class_name)

    Strict(io.BytesIO(pickle.dumps(pickle.loads(data)))).load()
