from types import SimpleNamespace

import pytest
import torch
from tiny import GENERIC_FAMILIES, save_summarizer
from transformers import AutoConfig

from faithsum.decoding.batch_limits import compute_batch_limits
from faithsum.models.decode_settings import DecodeSettings
from faithsum.runtime import memory


@pytest.mark.parametrize("family", GENERIC_FAMILIES)
def test_cuda_limits_follow_config_and_free_memory(tmp_path, monkeypatch, family):
    config = AutoConfig.from_pretrained(save_summarizer(tmp_path, family))
    model = SimpleNamespace(config=config, device=torch.device("cuda"), dtype=torch.bfloat16)
    # Keys and values of 2 layers and 12 activations, all of width 32, then scores and bias of 2 heads over 100 keys.
    bytes_per_token = 2 * ((2 * 2 + 12) * 32 + 2 * 2 * 100)
    # 70% of the free memory is usable, and the budget is rounded down to a power of two.
    for token_count, expected_tokens in ((4097, 4096), (4095, 2048)):
        free_bytes = token_count * bytes_per_token / 0.7
        monkeypatch.setattr(memory, "get_free_bytes", lambda device, free_bytes=free_bytes: free_bytes)
        limits = compute_batch_limits(model, [100, 30], DecodeSettings(max_length=10, beams=4))
        assert limits == ([140, 70], expected_tokens, 1024)
