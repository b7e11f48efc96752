from itertools import product

import pytest

from faithsum.decoding.screening import find_scripts, has_content


@pytest.mark.parametrize(
    "document",
    [
        *("", "--- ???", "2019-04-01", "N/A", "Sports", "[Chart: sales by region] <br/>", "![map](map.png)"),
        *("https://example.org/a/b", "Page 2 of 7", "Advertisement\nSkip to main content", "404 Not Found"),
        "© 2020 Harbour Press. All rights reserved.",
    ],
)
def test_placeholders_and_boilerplate_are_not_content(document):
    assert not has_content(document)


@pytest.mark.parametrize(
    "document", ["Holt resigned.", "[photo] The pier reopened. Share this.", "[The pier reopened.]", "桥今天开放"]
)
def test_short_statement_is_content(document):
    assert has_content(document)


def test_script_needs_many_tokens():
    tokens = ["the", "α", "β", *(" " + "".join(letters) for letters in product("абвгдежз", repeat=3))]
    assert find_scripts(tokens) == {"LATIN", "CYRILLIC"}
