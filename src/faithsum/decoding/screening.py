"""Detection of documents for which a model could only invent a summary."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import regex

from faithsum.text.function_words import FUNCTION_WORDS

_PLACEHOLDER = regex.compile(
    r"""!?\[[^\[\]\n]{0,120}(?<![.!?]["”]?)\](?:\([^()\s]{0,500}\))?  # [image], and a Markdown image or link
      | <[^<>\n]{1,200}> | \{\{[^{}\n]{0,120}\}\} | &\#?\w{1,8};
      | \b(?:https?://|www\.)\S++
      | (?<!\S)[\w-]++\.(?:jpe?g|png|gif|svg|webp|mp[34]|pdf)\b
      | (?:©|\bcopyright\ (?=[\d©(]))[^.\n]{0,60}
      | \blorem\ ipsum[^\n]*+""",
    regex.VERBOSE | regex.IGNORECASE,
)
_WORD = regex.compile(r"[\p{L}\p{M}]++")
_BOILERPLATE = """accept access account ad ads advert advertisement afp already ap article articles attached attachment
    audio available back below blank browser caption chart click close coming comment comments contact content contents
    continue continued cookie cookies copy copyright credit deleted denied disabled download email embed embedded empty
    enable enlarge error expand facebook fig figure file follow forbidden found full gallery getty graphic home image
    images instagram intentionally javascript left link linkedin links load loading log login main media menu missing n
    na nan navigation newsletter next nil none null page photo photograph photos picture placeholder play player please
    policy posts previous print privacy read reading redacted register related removed required reserved reuters rights
    save screen scroll search see service settings share sign site skip slideshow soon sponsored stories story subscribe
    subscriber subscribers subscription support supported table tag tags tap tba tbd terms text todo top tweet twitter
    unavailable undefined unknown unsupported untitled use uses video videos view wait watch website whatsapp"""
_BOILERPLATE_WORDS = frozenset(_BOILERPLATE.split())
# An English vocabulary has at most a few hundred tokens in any other script, and a multilingual one has thousands.
_MIN_SCRIPT_TOKENS = 400


def has_content(document: str) -> bool:
    """Test whether a document states anything.

    Args:
        document: Any text.

    Returns:
        False if it has only placeholders, numbers, function words and web page boilerplate, or is one English word.
    """
    text = _PLACEHOLDER.sub(" ", document).strip()
    if text.isascii() and text.isalpha():
        return False
    words = (match[0].lower() for match in _WORD.finditer(text))
    return any(word not in FUNCTION_WORDS and word not in _BOILERPLATE_WORDS for word in words)


def _get_script(letter: str) -> str:
    return unicodedata.name(unicodedata.normalize("NFKD", letter)[0], "").partition(" ")[0]


def find_scripts(tokens: Iterable[str]) -> frozenset[str]:
    """Find the scripts that a vocabulary covers.

    Args:
        tokens: The text of each token.

    Returns:
        "LATIN" and the other scripts with many tokens, as the first word of their letters' Unicode names.
    """
    counts = Counter(_get_script(match[0][0]) for match in map(_WORD.search, tokens) if match)
    return frozenset({"LATIN", *(script for script, count in counts.items() if count >= _MIN_SCRIPT_TOKENS)})


def count_letters_by_script(document: str) -> Counter[str]:
    """Count a document's letters. Names say nothing about its language, so they count only if it has no other words.

    Args:
        document: Any text.

    Returns:
        The letter count of each script, named as in `find_scripts`.
    """
    words = _WORD.findall(_PLACEHOLDER.sub(" ", document))
    counts = Counter[str]()
    for letter, count in Counter("".join([word for word in words if not word[0].isupper()] or words)).items():
        counts[_get_script(letter)] += count
    return counts
