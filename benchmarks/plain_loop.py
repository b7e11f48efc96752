"""The reference implementation of FTSum training: the same model in an unoptimized loop."""

from typing import Any

import torch
from more_itertools import chunked
from torch.nn import functional

from faithsum.annotation.records import HeadlineExample
from faithsum.models.ftsum.vocabulary import PAD
from faithsum.runtime.transfer import copy_to_device
from faithsum.training.tasks.ftsum import FTSumTask


def train_plain_loop(task: FTSumTask, examples: list[HeadlineExample], batch_size: int) -> None:
    """Train one epoch with each word's softmax inside the loop, unsorted batches, fp32 and unfused Adam."""
    model: Any = task.module
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for step in chunked(examples, batch_size):
        (batch,) = copy_to_device(task.collate_step(step, [list(range(len(step)))], 0), model.output.weight.device)
        memories, state, context = model.encode_source(batch.source)
        loss = state.new_zeros(())
        for word, labels in zip(model.embed_words(batch.previous_ids).split(1, 1), batch.labels.T, strict=True):
            decoded = model.run_decoder_step(word, state, context, memories)
            state, context = decoded.state, decoded.context
            log_probs = model.compute_log_probs(word, decoded, memories, 0)[:, 0]
            loss = loss + functional.nll_loss(log_probs, labels, ignore_index=PAD, reduction="sum")
        optimizer.zero_grad()
        (loss / len(batch.label_positions)).backward()
        torch.nn.utils.clip_grad_value_(model.parameters(), 5)
        optimizer.step()
