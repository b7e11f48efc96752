from dataclasses import asdict, make_dataclass, replace
from typing import get_type_hints

import pytest
import torch
from tiny import create_synthetic_pair, create_task
from torch.testing import assert_close

from faithsum.preprocessing.records import MappedPair, Swap
from faithsum.storage.artifacts import read_records, write_records

PAIRS = [create_synthetic_pair(seed, entity_count) for seed, entity_count in enumerate((3, 0, 2, 1))]
PAIRS[1] = replace(PAIRS[1], grounded_target=(PAIRS[1].target[0], *PAIRS[1].target[2:]))


def compute_token_losses(model, pair):
    labels = torch.tensor([pair.grounded_target or pair.target])
    logits = model(torch.tensor([pair.source]), labels=labels).logits[0]
    return torch.nn.functional.cross_entropy(logits, labels[0], reduction="none")


@pytest.mark.parametrize("micro_batch_indices", [[[0, 1, 2, 3]], [[3, 0], [1], [2]]])
def test_loss_uses_grounded_targets_and_excludes_unsupported_tokens(tiny_bart, micro_batch_indices):
    task = create_task(tiny_bart, "dual_plus")
    pair_losses = [compute_token_losses(task.model, pair) for pair in PAIRS]
    masked_loss = sum(
        losses[list(pair.unsupported_tokens)].sum() for losses, pair in zip(pair_losses, PAIRS, strict=True)
    )
    loss = sum(
        task.compute_loss(batch, diagnose=False)[0] for batch in task.collate_step(PAIRS, micro_batch_indices, epoch=0)
    )
    assert masked_loss > 0
    assert_close(loss, (torch.cat(pair_losses).sum() - masked_loss) / sum(map(len, pair_losses)), rtol=1e-4, atol=1e-4)


def test_read_records_accepts_pairs_with_swaps_and_no_grounded_target(tmp_path):
    fields = {name: field_type for name, field_type in get_type_hints(MappedPair).items() if name != "grounded_target"}
    legacy_type = make_dataclass("Stored", [*fields.items(), ("swaps", tuple[Swap, ...])])
    values = {name: value for name, value in asdict(PAIRS[3]).items() if name in fields}
    write_records(tmp_path, legacy_type, [legacy_type(**values, swaps=(Swap("pronoun", "She", None, None),))])
    assert list(read_records(tmp_path, MappedPair)) == [PAIRS[3]]
