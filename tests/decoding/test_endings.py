import pytest

from faithsum.decoding.endings import end_at_sentence

CLAUSES = "The tenant must " + ", ".join(f"paint room {index}" for index in range(12))
DOCUMENT = f"Rent is due monthly. {CLAUSES}, unless the landlord objects in writing. Pets are allowed."


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Rent is due monthly. Pets are", "Rent is due monthly."),
        ("Rent is due monthly. It rose to £4.", "Rent is due monthly."),
        (f"{CLAUSES}, unless the land", f"{CLAUSES}, unless the landlord objects in writing."),
        (f"{CLAUSES}, and then sweep every flo", f"{CLAUSES}, and then sweep every..."),
        (f"{CLAUSES}.", f"{CLAUSES}."),
        ("Tenant must paint", "Tenant must paint"),
    ],
)
def test_cut_summary_ends_at_sentence(summary, expected):
    assert end_at_sentence(DOCUMENT, summary) == expected
