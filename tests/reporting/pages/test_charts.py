from hypothesis import given
from hypothesis import strategies as st

from faithsum.reporting.pages.charts import compute_ticks


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6))
def test_ticks_enclose_any_range(low, width):
    ticks = compute_ticks(low, low + width)
    assert 2 <= len({f"{tick:g}" for tick in ticks}) == len(ticks) <= 6
    assert ticks[0] <= low + 1e-6 and low + width - 1e-6 <= ticks[-1]
