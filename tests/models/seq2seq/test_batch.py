import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from faithsum.models.seq2seq.batch import pack_sequences, repack_rows, unpack_rows
from faithsum.models.tensors import pad_rows


@given(st.lists(st.lists(st.integers(5, 260), min_size=1, max_size=12), min_size=1, max_size=5))
def test_unpacking_equals_padding_and_repacking_inverts_it(sequences):
    packed = pack_sequences(sequences)
    padded, mask = unpack_rows(packed.token_ids, packed.boundaries, padding_value=-1)
    assert_close((padded, mask), pad_rows(sequences, -1))
    assert torch.equal(repack_rows(padded, packed), packed.token_ids)
