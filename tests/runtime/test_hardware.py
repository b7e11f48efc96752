import logging

import pytest
import torch

from faithsum import FaithsumError
from faithsum.decoding.seq2seq import Seq2SeqSummarizer
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.runtime.hardware import describe_device, select_device

select_device = select_device.__wrapped__


@pytest.fixture
def install_driver(tmp_path, monkeypatch):
    """Put a stub nvidia-smi on PATH, beside a torch whose CUDA initialization fails."""

    def raise_driver_error():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12040).")

    def write_driver_stub(output):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{output}'\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", raise_driver_error)
    return write_driver_stub


@pytest.mark.parametrize("output", ["GPU 0: NVIDIA A100", "Failed to initialize NVML: Driver/library version mismatch"])
def test_unusable_gpu_is_an_error_unless_hidden(install_driver, monkeypatch, output):
    install_driver(output)
    with pytest.raises(FaithsumError, match=r"too old \(found version 12040\).*CUDA_VISIBLE_DEVICES"):
        select_device()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert select_device().type == "cpu"


def test_driver_without_gpus_selects_the_cpu(install_driver):
    install_driver("No devices were found")
    assert select_device().type == "cpu"


def test_unsupported_compute_capability_is_an_error(monkeypatch):
    stubs = {
        "is_available": True,
        "init": None,
        "get_device_capability": (7, 0),
        "get_device_name": "Tesla V100",
        "get_arch_list": ["sm_75", "sm_90a", "sm_100", "compute_120"],
    }
    for name, result in stubs.items():
        monkeypatch.setattr(torch.cuda, name, lambda result=result: result)
    with pytest.raises(FaithsumError, match=r"Tesla V100 has compute capability 7\.0, and this build needs 7\.5"):
        select_device()


def test_loaded_model_uses_no_hub_kernels(tiny_bart, monkeypatch):
    from transformers import PreTrainedModel

    requests = []
    monkeypatch.setattr(
        PreTrainedModel, "set_use_kernels", lambda _, enabled, *args, **kwargs: requests.append(enabled)
    )
    load_seq2seq(tiny_bart)
    assert requests == [False]


def test_loading_logs_device_and_precision(tiny_bart, caplog):
    with caplog.at_level(logging.INFO, "faithsum"):
        Seq2SeqSummarizer(tiny_bart, "fp32")
    assert f"Running {tiny_bart} on {describe_device()} in fp32." in caplog.messages
