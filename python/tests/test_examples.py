"""The example that needs no download."""

import runpy
import sys

import pytest


@pytest.mark.parametrize("options", [[], ["--channels-last"]])
def test_swap_group_norm(root, monkeypatch, capsys, options):
    monkeypatch.setattr(sys, "argv", ["example", "--side=8", "--rounds=1", *options])
    runpy.run_path(str(root / "examples/swap_group_norm.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    differences = [float(d) for line in lines if "difference" in line for d in line.split()[-2:]]
    assert len(differences) == 4
    assert all(0 < difference < 1e-4 for difference in differences)
    assert sum(" ms " in line for line in lines) == 4
