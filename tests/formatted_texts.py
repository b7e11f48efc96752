"""Hypothesis strategies for one text in several layouts."""

import textwrap

from hypothesis import strategies as st

_SENTENCES = (
    "The water board did not renew the licence of the quarry above the village of Skarne.",
    "Dr. Ines Marlow said that approx. 40 wells had been tested since the start of March.",
    "Residents who rely on those wells were told to boil their water for 3 more weeks.",
    "The owner, Petter Aune, has refused to pay for a second survey of the lower valley.",
)
_LIST_MARKERS = ("- ", "* ", "• ", "{}. ", "{}) ")

SENTENCE_LISTS = st.lists(st.sampled_from(_SENTENCES), min_size=2, max_size=4, unique=True)


@st.composite
def format_sentences(draw, sentences):
    """Draw the sentences as a hard-wrapped paragraph, or as a list whose items may be wrapped."""
    width = draw(st.integers(40, 100))
    marker = draw(st.sampled_from((None, *_LIST_MARKERS)))
    if marker is None:
        text = textwrap.fill(" ".join(sentences), width)
    else:
        items = (marker.format(number) + sentence for number, sentence in enumerate(sentences, 1))
        text = "\n".join(textwrap.fill(item, width, subsequent_indent=" " * len(marker.format(1))) for item in items)
    return text.replace("\n", draw(st.sampled_from(("\n", "\r\n"))))
