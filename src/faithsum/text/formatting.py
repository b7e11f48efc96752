"""Detection of the parts of a summary that are formatting or describe the summary itself, and so claim nothing."""

import re

import regex

from faithsum.text.function_words import FUNCTION_WORDS
from faithsum.text.lexicon import parse_word_set
from faithsum.text.wrapping import has_full_stop

_SUMMARY_NOUNS = r"summar(?:y|i[sz]ed|i[sz]ation)|overview|recap|synopsis|rundown|tl;?dr|takeaways|highlights|points"
# A label of only these words names a part of the summary, not a subject of the document.
_GENERIC_LABEL_WORDS = parse_word_set(
    """summary overview recap synopsis abstract tl dr tldr key main major important point points takeaway takeaways
    highlight highlights next step steps action actions item items conclusion conclusions background context
    introduction detail details note notes result results finding findings outcome outcomes bottom line brief short
    concise executive meeting article document text news decision decisions follow up update updates overall topic
    topics fact facts headline title answer additional other information quick final sentence one discussion"""
)
_MAX_LABEL_WORDS = 6
_MAX_HEADING_WORDS = 10
_LABEL = re.compile(r"[^:]{1,60}:(?= |$)")
_LABEL_WORD = re.compile(r"[^\W_]+")
_WORD_COUNT = r"\d{1,5}[ -](?:words?|sentences?|bullets?|bullet points?)"
_LENGTH_NOTE = re.compile(_WORD_COUNT, re.IGNORECASE)
_INTERJECTION = r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely)"
_PREAMBLE = re.compile(
    rf"""(?:{_INTERJECTION}[,!.]?\ )?
    (?: (?:here(?:\ is|\ are|['’]s)|below\ (?:is|are)|(?:the\ )?following\ (?:is|are)) \b[^:]{{0,60}}?
        \b(?:{_SUMMARY_NOUNS}|{_WORD_COUNT})\b
      | this\ is\ (?:an?|the|my)\ (?:[\w-]+\ ){{0,2}}summary(?=\ of\b|:)
      | i(?:['’]d|['’]ll|\ would|\ will|\ can|['’]ve|\ have)\ (?:be\ happy\ to\ )?summari[sz]ed?\b
      | (?:the|this)\ [\w ]{{1,30}}\ (?:can|may)\ be\ summari[sz]ed\ (?:as\ follows|in\ {_WORD_COUNT})
      | (?:a\ )?(?:[\w-]+\ )?summary\ of\ the\ (?:\w+\ )?(?:article|text|document|report|news|passage|meeting)
        (?=[^:]{{0,30}}:)
    ) [^:]{{0,120}} (?::\ |:?$)""",
    re.VERBOSE | re.IGNORECASE,
)
_REMARK = re.compile(
    rf"""\(?(?:note:\ )?(?:
        (?:please\ )?(?:let\ me\ know|feel\ free\ to|would\ you\ like|do\ you\ want\ me|is\ there\ anything)\b.{{0,80}}?
        \b(?:else|summary|questions?|further|more|changes?|adjust\w*|shorter|longer|expand|other|help|version)\b.{{0,80}}
      | (?:i\ )?hope\ (?:this|that)\ (?:summary\ )?(?:helps|is\ helpful|meets).{{0,80}}
      | (?:word\ count|total\ words|length):\ (?:\d+\ words|(?<=count:\ )\d+|(?<=words:\ )\d+)\W{{0,3}}
      | (?<=\(){_WORD_COUNT}\)\.?
      | (?:this|the\ above|the)\ summary\ (?:above\ )?(?:is|has|contains)\ [\w ]{{0,20}}?{_WORD_COUNT}.{{0,60}}
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENING_REMARK = re.compile(rf"{_INTERJECTION}(?:[,!] i(?:['’]d be happy to| can) help[\w ]{{0,20}})?[!.]", re.I)
_AMOUNT = regex.compile(r"\p{Sc}\s?\d|\d\s?%|\d[,.]\d|(?<![\w.-])\d{1,3}\s\p{Ll}")


def _is_generic_label(label: str) -> bool:
    words = set(_LABEL_WORD.findall(_LENGTH_NOTE.sub("summary", label).lower()))
    other_words = words - FUNCTION_WORDS - _GENERIC_LABEL_WORDS - {"top", *"123456789"}
    return not other_words and not words.isdisjoint(_GENERIC_LABEL_WORDS)


def find_label_end(sentence: str) -> int:
    """Find a label at the start of a sentence, such as "Revenue:" or "Ann Lee:".

    Args:
        sentence: A plain sentence.

    Returns:
        The index after the label's colon, or 0 if there is no label.
    """
    match = _LABEL.match(sentence)
    return match.end() if match and len(match[0].split()) <= _MAX_LABEL_WORDS else 0


def is_heading(text: str, is_marked: bool) -> bool:
    """Test whether a block only introduces what follows it.

    Args:
        text: The block's plain text.
        is_marked: Whether it is a Markdown heading or a table header, or is bold throughout.

    Returns:
        Whether it is a heading or a label on its own line. One that is a sentence or states an amount is not.
    """
    words = text.split(maxsplit=_MAX_HEADING_WORDS)
    if len(words) > _MAX_HEADING_WORDS:
        return False
    if _is_generic_label(text) and not has_full_stop(text):
        return True
    is_label = text.endswith(":") and (len(words) <= 2 or all(w in FUNCTION_WORDS or not w.islower() for w in words))
    return (is_marked or is_label) and not has_full_stop(text.rstrip("?")) and not _AMOUNT.search(text)


def find_claim_start(sentence: str, is_first: bool) -> int:
    """Skip the formatting at the start of a sentence.

    Args:
        sentence: A plain sentence of a summary.
        is_first: Whether no claim precedes it.

    Returns:
        The index after any preamble or generic label, or `len(sentence)` if the sentence claims nothing.
    """
    if _REMARK.fullmatch(sentence) or (is_first and _OPENING_REMARK.fullmatch(sentence)):
        return len(sentence)
    if preamble := _PREAMBLE.match(sentence):
        return preamble.end()
    label_end = find_label_end(sentence)
    # In "Action items: 3", the label is the subject.
    if label_end and _is_generic_label(sentence[:label_end]) and sentence[label_end:].count(" ") > 2:
        return label_end + 1
    return 0
