"""Operator calls and host reads of the uncompiled CUDA path, which depend on the models' depth but not width."""

from collections import Counter
from functools import partial
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.gpu.counters import count_operations, register_cpu_flash_attention
from benchmarks.gpu.harness import Workload
from benchmarks.gpu.simulation import SimulatedModels
from benchmarks.gpu.training import build_pairs, create_task
from faithsum.checking.api import Checker, check_rows
from faithsum.checking.models import open_models
from faithsum.checking.settings import CheckSettings
from faithsum.decoding.seq2seq import generate_token_ids
from faithsum.models.seq2seq.generation_config import read_decode_settings
from faithsum.models.seq2seq.loading import load_for_decoding
from faithsum.models.seq2seq.packed import PackedForward
from faithsum.models.seq2seq.packed_cuda import CudaKernels
from faithsum.models.seq2seq.padded import PaddedForward
from faithsum.models.tensors import pad_rows
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.hardware import select_device
from faithsum.runtime.transfer import copy_to_device

_CHECKED_SUMMARY_COUNT = 32


def _count_training_step(checkpoint: str, pairs: list[Any], variant: str | None, is_packed: bool) -> dict[str, float]:
    task, device = create_task(checkpoint, variant), select_device()
    baseline = getattr(task, "_baseline", task)
    baseline.forward = PackedForward(baseline.model, CudaKernels()) if is_packed else PaddedForward(baseline.model)
    task.module.to(device).train()
    (batch,) = copy_to_device(task.collate_step(pairs, [list(range(len(pairs)))], 0), device)

    def compute_gradients() -> None:
        with torch.autocast(device.type, torch.bfloat16):
            loss, _ = task.compute_loss(batch, diagnose=False)
        loss.backward()

    return count_operations(compute_gradients)


def _count_training(workload: Workload) -> dict[str, Any]:
    checkpoint, library = workload.create_model("bart-base"), register_cpu_flash_attention()
    pairs = build_pairs(workload, checkpoint)
    counts = {
        "transformers_forward": _count_training_step(checkpoint, pairs[:2], None, is_packed=False),
        "baseline": _count_training_step(checkpoint, pairs[:2], None, is_packed=True),
        **{f"dual_batch_{size}": _count_training_step(checkpoint, pairs[:size], "dual", True) for size in (2, 16)},
    }
    library._destroy()
    return counts


def _count_decoding(workload: Workload) -> dict[str, Any]:
    checkpoint = workload.create_model("bart-large-cnn")
    tokenizer = Tokenizer(checkpoint)
    model = load_for_decoding(checkpoint, tokenizer, "fp32")
    sources = tokenizer.encode_sources([article.document for article in workload.load_articles(4, smoke_count=4)])
    token_ids, mask = copy_to_device(pad_rows(sources, model.config.pad_token_id), model.device)
    settings = read_decode_settings(model).model_copy(update={"min_length": 80, "max_length": 81})
    run_generate = partial(model.generate, token_ids, attention_mask=mask.long(), min_length=80, max_length=81)
    library = register_cpu_flash_attention()
    # A CPU would attend to one document at a time.
    with patch.object(torch.Tensor, "is_cpu", False), patch("faithsum.models.seq2seq.forward.CpuKernels", CudaKernels):
        counts = count_operations(lambda: generate_token_ids(model, sources, settings), 80)
    library._destroy()
    return {
        "faithsum": counts,
        "generate": count_operations(torch.inference_mode()(run_generate), 80),
    }


def _count_checking(workload: Workload) -> dict[str, Any]:
    model_names = {"nli_model": "deberta-v3-large", "ner_model": "bert-base-ner"}
    settings = CheckSettings(**{key: workload.create_model(name) for key, name in model_names.items()})
    checker = Checker(settings, SimulatedModels(open_models(settings), 0.5).models, worker_count=0)
    articles = workload.load_articles(_CHECKED_SUMMARY_COUNT, smoke_count=_CHECKED_SUMMARY_COUNT)
    rows = [{"document": article.document, "summary": article.summary} for article in articles]
    checker.check("Ann Lee met Bob Ray in Oslo.", ["Bob Ray left Ann Lee."])
    with patch("faithsum.models.encoder_batches.compute_token_budget", lambda *_, max_tokens, **__: max_tokens):
        return {
            "batched": count_operations(lambda: list(check_rows(rows, Counter(), checker)), len(rows)),
            "one_article_at_a_time": count_operations(
                lambda: [checker.check(row["document"], [row["summary"]]) for row in rows], len(rows)
            ),
        }


def measure_operators(workload: Workload) -> dict[str, Any]:
    """Count the operations of a training step, a decoding step with its part of encoding, and a checked summary."""
    return {
        "training_step": _count_training(workload),
        "decoding_step": _count_decoding(workload),
        "checked_summary": _count_checking(workload),
    }
