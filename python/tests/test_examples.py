"""The examples run, and the results that they compare agree."""

import os
import re
import runpy
import subprocess
import sys

import pytest
import timm
import torch
import transformers


def test_classify(root, monkeypatch, capsys):
    # The same model and transform with random weights, so that nothing is downloaded.
    model = timm.create_model("resnet18.a1_in1k")
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: model)
    monkeypatch.setattr(sys, "argv", ["example"])
    runpy.run_path(str(root / "examples/classify.py"), run_name="__main__")
    _, theirs, ours, agreement = capsys.readouterr().out.split("\n\n")
    assert len(ours.splitlines()) == 6
    assert ours.splitlines()[1:] == theirs.splitlines()[1:]
    assert agreement.startswith("100.00%")


@pytest.mark.parametrize("options", [["--model=unet"], ["--channels-last"]])
def test_swap_group_norm(with_hugging_face, root, monkeypatch, capsys, options):
    monkeypatch.setattr(sys, "argv", ["example", "--side=8", "--rounds=1", *options])
    runpy.run_path(str(root / "examples/swap_group_norm.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    differences = [float(line.split()[-1]) for line in lines if "difference" in line]
    assert len(differences) == 2
    assert all(0 < difference < 1e-4 for difference in differences)
    assert sum(" ms " in line for line in lines) == 3
    assert ("27 norms" if "--model=unet" in options else "18 norms") in lines[0]


def test_train_on_folder(root, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", "--cats=64", "--epochs=2"])
    runpy.run_path(str(root / "examples/train_on_folder.py"), run_name="__main__")
    printed = capsys.readouterr()
    assert "epoch 1: 100%" in printed.err
    ours, theirs = printed.out.splitlines()[1:]
    assert "fusenorm" in ours
    assert min(float(ours.split()[-1]), float(theirs.split()[-1])) > 0


def test_segment(root, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", "--epochs=2"])
    torch.manual_seed(0)
    runpy.run_path(str(root / "examples/segment.py"), run_name="__main__")
    # A mask that had stayed behind could not be learnt.
    assert float(re.search(r"epoch 1: ([\d.]+)%", capsys.readouterr().out)[1]) > 85


def test_train_on_two_ranks(root):
    command = [sys.executable, root / "examples/train_on_two_ranks.py", "--cats=64", "--epochs=2"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output(command, env=environment, text=True, timeout=600)
    assert sorted(re.findall(r"rank (\d) saw 32 of the 64", printed)) == ["0", "1"]


def test_model_card(with_hugging_face, root, tmp_path, monkeypatch, capsys):
    # A small model with random weights and ResNet-50's processor, so that nothing is downloaded.
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1])
    transformers.ResNetForImageClassification(config).save_pretrained(tmp_path)
    transformers.ConvNextImageProcessorPil(size=224).save_pretrained(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", f"--model={tmp_path}"])
    runpy.run_path(str(root / "examples/model_card.py"), run_name="__main__")
    _, results, agreement = capsys.readouterr().out.split("\n\n")
    theirs, ours = (line.partition(":")[2] for line in results.splitlines())
    assert ours == theirs
    assert agreement.startswith("100.00%")
