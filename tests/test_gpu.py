"""The CUDA code path. The host-read tests run on any machine, and the others require a GPU."""

import pytest
import torch
from tiny import CudaKernelsWithCpuAttention, create_synthetic_pair, create_task, save_summarizer
from torch.utils._python_dispatch import TorchDispatchMode

from faithsum.annotation.records import HeadlineExample
from faithsum.annotation.settings import FactSettings
from faithsum.decoding.decoders import open_decoder
from faithsum.decoding.seq2seq import generate_token_ids
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint, FTSumConfig
from faithsum.models.ftsum.settings import FTSumSettings
from faithsum.models.ftsum.vocabulary import build_vocabularies
from faithsum.models.nli.checkpoint import find_checkpoint
from faithsum.models.nli.classifier import NLIClassifier, load_classifier
from faithsum.models.seq2seq.batch import pack_sequences
from faithsum.models.seq2seq.forward import find_packing_limitation, select_forward
from faithsum.models.seq2seq.generation_config import store_decode_settings
from faithsum.models.seq2seq.loading import load_for_decoding, load_seq2seq
from faithsum.models.seq2seq.packed import PackedForward
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.transfer import copy_to_device
from faithsum.training.settings import TrainSettings
from faithsum.training.step_runner import StepRunner
from faithsum.training.tasks.ftsum import FTSumTask

PAIRS = [create_synthetic_pair(seed) for seed in range(8)]
VARIANTS = [None, "dual", "dual_plus"]
HOST_READ_OPERATORS = ("_local_scalar_dense", "nonzero", "masked_select", "_unique2", "bincount", "index_by_mask")


class OperatorRecorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operator_names = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        name = function.__name__.split(".")[0]
        if name == "index" and any(index is not None and index.dtype == torch.bool for index in arguments[1]):
            name = "index_by_mask"
        self.operator_names.append(name)
        return function(*arguments, **(options or {}))

    @property
    def host_reads(self):
        return [name for name in self.operator_names if name in HOST_READ_OPERATORS]


@pytest.mark.parametrize("variant", VARIANTS)
def test_cuda_step_has_no_host_read(tiny_bart, variant):
    task = create_task(tiny_bart, variant)
    baseline = getattr(task, "_baseline", task)
    baseline.forward = PackedForward(baseline.model, CudaKernelsWithCpuAttention())
    (batch,) = task.collate_step(PAIRS, [list(range(8))], epoch=0)
    with OperatorRecorder() as recorder:
        loss, _ = task.compute_loss(batch, diagnose=True)
        loss.backward()
        assert recorder.host_reads == []
        loss.item()
    assert recorder.host_reads == ["_local_scalar_dense"]


def test_alignment_operator_count_is_independent_of_batch_size(tiny_bart):
    task, counts = create_task(tiny_bart, "dual"), []
    for batch_size in (2, 8):
        (batch,) = task.collate_step(PAIRS[:batch_size], [list(range(batch_size))], epoch=0)
        encoder_states = torch.randn(len(batch.text.tokens.source.token_ids), 32, requires_grad=True)
        with OperatorRecorder() as recorder:
            task.heads(encoder_states, batch.entities)
        counts.append(len(recorder.operator_names))
    assert counts[0] == counts[1] > 0


def create_step_runner(task, precision, step_count=0):
    return StepRunner(task, TrainSettings(learning_rate=3e-3, precision=precision), 0, step_count)


def run_steps(step_runner, examples):
    """Alternate two batches, so that each graph is captured and then replayed on new inputs."""
    steps = [step_runner.collate_step(examples[index % 2 :: 2], epoch=index) for index in range(8)]
    return [step_runner.run_step(index, step, 1, diagnose=True)["loss"] for index, step in enumerate(steps)]


@pytest.mark.cuda
@pytest.mark.parametrize(("variant", "step_count"), [(None, 0), ("dual", 0), ("dual_plus", 0), ("dual", 10_000)])
def test_packed_training_matches_padded_fp32(tiny_bart, caplog, variant, step_count):
    expected = run_steps(create_step_runner(create_task(tiny_bart, variant), "fp32"), PAIRS)
    step_runner = create_step_runner(create_task(tiny_bart, variant), "bf16", step_count)
    assert run_steps(step_runner, PAIRS) == pytest.approx(expected, rel=0.03)
    assert expected[-2] < 0.9 * expected[0]
    assert "uncompiled" not in caplog.text


@pytest.mark.cuda
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_step_does_not_synchronize_with_the_device(tiny_bart, variant, precision):
    step_runner = create_step_runner(create_task(tiny_bart, variant), precision)
    step_runner.run_step(0, step_runner.collate_step(PAIRS, epoch=0), 1, diagnose=True)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for index in range(1, 4):
            step_runner.run_step(index, step_runner.collate_step(PAIRS, epoch=0), 1, diagnose=False)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert step_runner.has_finite_losses()


@pytest.mark.cuda
def test_dropout_depends_only_on_the_step_index(tmp_path):
    step_runner = create_step_runner(create_task(save_summarizer(tmp_path, dropout=0.3)), "bf16")
    losses = [
        step_runner.run_step(index, step_runner.collate_step(PAIRS, 0), 0, diagnose=True)["loss"]
        for index in (1, 1, 2, 1)
    ]
    assert losses[0] == losses[1] == losses[3] != losses[2]


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("variant", ["s2s_att", "ftsum_g", "ftsum_copy"])
def test_graphed_ftsum_training_matches_the_cpu(variant, precision):
    examples = [
        HeadlineExample("", f"a b {index} c " * (1 + index % 3), f"b {index}", (f"a {index}", "c") * (index % 2))
        for index in range(8)
    ]
    settings = FTSumSettings(embedding_width=16, state_width=16, dropout=0)
    config = FTSumConfig(variant=variant, model=settings, facts=FactSettings(), decode=DecodeSettings())

    def create_ftsum_task():
        torch.manual_seed(0)
        return FTSumTask(FTSumCheckpoint.create_untrained(config, build_vocabularies(examples, 50, 50, 1)), [])

    task, expected = create_ftsum_task(), []
    optimizer = torch.optim.AdamW(task.module.parameters(), 3e-3, weight_decay=1e-6)
    for index in range(8):
        loss, _ = task.compute_loss(*task.collate_step(examples[index % 2 :: 2], [[0, 1, 2, 3]], 0), diagnose=False)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none=False)
        expected.append(loss.item())
    step_runner = create_step_runner(create_ftsum_task(), precision)
    assert run_steps(step_runner, examples) == pytest.approx(expected, rel=0.01)
    assert len(step_runner.graphs)


@pytest.mark.cuda
def test_beam_search_equals_transformers(tiny_bart):
    settings, tokenizer = DecodeSettings(max_length=24, min_length=5), Tokenizer(tiny_bart)
    model, reference = load_for_decoding(tiny_bart, tokenizer, "fp32"), load_seq2seq(tiny_bart)
    for instance in (model, reference):
        store_decode_settings(instance, tokenizer, settings)
    expected = [reference.generate(torch.tensor([pair.source]))[0, 1:-1].tolist() for pair in PAIRS]
    assert model.device.type == "cuda"
    assert generate_token_ids(model, [pair.source for pair in PAIRS], settings) == expected


@pytest.mark.cuda
@torch.inference_mode()
def test_packed_bf16_decoder_matches_fp32_when_documents_finish(tiny_bart):
    def decode_tokens(precision):
        model = load_for_decoding(tiny_bart, Tokenizer(tiny_bart), precision)
        assert (find_packing_limitation(model) is None) == (precision == "bf16")
        source = copy_to_device(pack_sequences([pair.source for pair in PAIRS]), model.device)
        decoder = open_decoder(model, select_forward(model).encode_source(source), source.boundaries, 2)
        tokens = torch.arange(5, 21, device="cuda").view(8, 2)
        steps = [decoder.decode_next_token(tokens)]
        for indices in ([1, 2, 4, 6], [0, 3]):
            decoder.select_documents(torch.tensor(indices, device="cuda"))
            steps.append(decoder.decode_next_token(tokens[: len(indices)]))
        return torch.cat(steps)

    assert (decode_tokens("bf16") - decode_tokens("fp32")).abs().mean((1, 2)).max() < 0.15


@pytest.mark.cuda
def test_nli_probabilities_equal_the_cpu(tiny_nli_model):
    checkpoint, pair = find_checkpoint(tiny_nli_model), ("It rained all day.", "It was dry.")
    tokenizer, model = load_classifier(checkpoint, "fp32")
    expected = model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0, checkpoint.label_order[0]].item()
    (prediction,) = NLIClassifier(checkpoint, "fp32", None).classify_pairs([pair])
    assert prediction.entailment == pytest.approx(expected, abs=1e-3)
