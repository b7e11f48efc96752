"""Sentences and claims of wrapped and formatted text."""

import pytest

from faithsum.text.layout import unwrap_text
from faithsum.text.sentences import find_claim_spans, find_sentence_spans, split_claims, split_sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The jury did not\nconvict him. He left.", ["The jury did not convict him.", "He left."]),
        ("The prize went to Ines\r\nHalloran on Friday.", ["The prize went to Ines Halloran on Friday."]),
        ("She met a well-\nknown actor.", ["She met a well-known actor."]),
        ("The driver was a man aged\n45. He was not hurt.", ["The driver was a man aged 45.", "He was not hurt."]),
        ("The bridge is closed\n- for now - to buses.", ["The bridge is closed - for now - to buses."]),
        ("> The mill will not\n> reopen. It is sold.", ["The mill will not reopen.", "It is sold."]),
        ("Harbour news\n\nThe pier is shut", ["Harbour news", "The pier is shut"]),
        ("Harbour news\nDivers inspected the pier today.", ["Harbour news", "Divers inspected the pier today."]),
        ("- pears are\n  ripe\n- plums are not", ["pears are ripe", "plums are not"]),
        ("1. The driver was a man aged\n45. He left.", ["The driver was a man aged 45.", "He left."]),
        ("Fruit that we need to order\n- pears\n- plums", ["Fruit that we need to order", "pears", "plums"]),
        ("a. Pears\nb. Plums", ["Pears", "Plums"]),
        ("J. Moss resigned.", ["J. Moss resigned."]),
        ("| Port | Ships |\n|---|---|\n| Hull | 12 |", ["Port | Ships", "Hull | 12"]),
        (
            "Ann: are you in\nBo Li: yes and\nso is Cy\nAnn: good",
            ["Ann: are you in", "Bo Li: yes and so is Cy", "Ann: good"],
        ),
        ("ann: are you in\nbo: yes", ["ann: are you in", "bo: yes"]),
        ("# die in mine blast\nstocks close lower", ["# die in mine blast", "stocks close lower"]),
        ("Mine blast kills four men\nOwner denies any blame", ["Mine blast kills four men", "Owner denies any blame"]),
        ("mine blast kills four .\nowner denies blame .", ["mine blast kills four .", "owner denies blame ."]),
        ("Ito et al. (2019) ranked it No. 4 of approx. 90.", ["Ito et al. (2019) ranked it No. 4 of approx. 90."]),
        ("She said no. Ito left.", ["She said no.", "Ito left."]),
        ("**Ito** won.[3] See [the *list*](http://a.example/b) [4, 5].", ["Ito won.", "See the list."]),
        ("He said f***ing and s***, then 2*3*4.", ["He said f***ing and s***, then 2*3*4."]),
        ("下雨了。我们走吧。", ["下雨了。", "我们走吧。"]),
    ],
)
def test_split_sentences_follows_the_layout(text, expected):
    assert split_sentences(text) == expected


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Sure! Here's a 30-word summary:\n\nThe pier shut.\n\nI hope this helps!", ["The pier shut."]),
        ("Here is the summary in 12 words: The pier shut.", ["The pier shut."]),
        ("# Harbour Report\n**Repair Work**\n\nOpen Risks:\n1. The pier shut.", ["The pier shut."]),
        ("**Key takeaway:** The pier shut today.", ["The pier shut today."]),
        ("- **Tolls:** down 7%", ["Tolls: down 7%"]),
        ("Ann Lee: The pier shut.", ["Ann Lee: The pier shut."]),
        ("## Tolls fall 7%\nThe pier shut.", ["Tolls fall 7%", "The pier shut."]),
        ("Police named two suspects:\n- **Ann Lee**", ["Police named two suspects:", "Ann Lee"]),
        ("# Pier Shuts", ["Pier Shuts"]),
        ("This is a summary offence.", ["This is a summary offence."]),
    ],
)
def test_split_claims_omits_only_formatting(summary, expected):
    assert split_claims(summary) == expected


def test_spans_include_inline_markup_and_exclude_list_markers():
    text = "## Notes\n1. **Ito** won the\n   race. [2] *Moss* lost."
    expected = ["**Ito** won the\n   race. [2]", "*Moss* lost."]
    assert [span.get_text(text) for span in find_claim_spans(text)] == expected
    assert [span.get_text(text) for span in find_sentence_spans(text)] == ["Notes", *expected]


def test_unwrap_text_keeps_other_line_breaks():
    text = "# Pier\n\nThe pier was not\r\nrepaired.\n- Tolls rose by a\n  third\n- Boats left\n"
    assert unwrap_text(text) == "# Pier\n\nThe pier was not repaired.\n- Tolls rose by a third\n- Boats left\n"
