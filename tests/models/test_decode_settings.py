"""Summary lengths derived from the references."""

from collections import Counter

from faithsum.models.decode_settings import DecodeSettings


def test_unset_lengths_are_derived_from_references():
    lengths = Counter(range(1, 101))
    settings = DecodeSettings().derive_lengths(lengths)
    assert (settings.min_length, settings.max_length) == (6, 125)
    assert DecodeSettings(max_length=5).derive_lengths(lengths).min_length == 4
