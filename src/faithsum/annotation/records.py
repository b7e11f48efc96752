"""The records of the annotate and facts stages. All ranges are half-open."""

from dataclasses import dataclass

# CoreNLP's values for a mention's four attributes. `MappedPair.mention_attributes` stores indices into these tuples.
MENTION_ATTRIBUTES = {
    "kind": ("PROPER", "NOMINAL", "PRONOMINAL", "LIST"),
    "gender": ("UNKNOWN", "MALE", "FEMALE", "NEUTRAL"),
    "number": ("UNKNOWN", "SINGULAR", "PLURAL"),
    "animacy": ("UNKNOWN", "ANIMATE", "INANIMATE"),
}


@dataclass(frozen=True, slots=True)
class Name:
    """A named entity.

    Attributes:
        start_word: The index of its first word.
        end_word: The index after its last word.
        label: "PERSON", "ORGANIZATION", "LOCATION" or "MISC".
    """

    start_word: int
    end_word: int
    label: str


@dataclass(frozen=True, slots=True)
class Mention:
    """A mention in a coreference chain. `MENTION_ATTRIBUTES` lists the values of the last four fields.

    Attributes:
        start_word: The index of its first word.
        end_word: The index after its last word.
        head_word: The index of its syntactic head.
        kind: The mention type, such as "PROPER".
        gender: The gender, such as "FEMALE".
        number: The grammatical number, such as "PLURAL".
        animacy: The animacy, such as "ANIMATE".
    """

    start_word: int
    end_word: int
    head_word: int
    kind: str
    gender: str
    number: str
    animacy: str


@dataclass(frozen=True, slots=True)
class Annotation:
    """CoreNLP's annotation of one document. Word indices are relative to the document, not to a sentence.

    Attributes:
        id: The example's id.
        word_start_chars: Each word's start, as a Python string index.
        word_end_chars: Each word's end, as a Python string index.
        sentence_end_words: The index after each sentence's last word.
        names: The named entities, in text order.
        chains: The coreference chains, each with its mentions in text order.
        summary_has_chain: Whether the summary has a coreference chain. False if it was not annotated.
        cut: Whether only a prefix of the document was annotated.
        failure: The reason why CoreNLP gave no annotation, or None.
        skipped: The reason why no annotation was requested, or None.
    """

    id: str
    word_start_chars: tuple[int, ...] = ()
    word_end_chars: tuple[int, ...] = ()
    sentence_end_words: tuple[int, ...] = ()
    names: tuple[Name, ...] = ()
    chains: tuple[tuple[Mention, ...], ...] = ()
    summary_has_chain: bool = False
    cut: bool = False
    failure: str | None = None
    skipped: str | None = None


@dataclass(frozen=True, slots=True)
class HeadlineExample:
    """An example with the facts of its document. Every text consists of words joined by single spaces.

    Attributes:
        id: The example's id.
        sentence: The document.
        headline: The reference summary.
        facts: The document's fact descriptions.
        failure: The reason of the document's first failed sentence, or None.
    """

    id: str
    sentence: str
    headline: str
    facts: tuple[str, ...]
    failure: str | None = None
