"""Label categories: the error types of Tables 5, 6 and 11, and the verdicts on headlines."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Category:
    """An error type or verdict that a reviewer can mark.

    Attributes:
        name: The key in label files, saved marks and metrics.
        title: The display name.
        rule: The definition that the review page shows.
        kinds: The kinds of the checker's findings that count as this category.
    """

    name: str
    title: str
    rule: str
    kinds: tuple[str, ...] = ()


INTRINSIC = Category(
    "intrinsic",
    "Entity intrinsic",
    "One of the article's entities in the wrong role, half of a name wrong, or a wrong or dangling pronoun.",
    ("wrong_entity", "wrong_pronoun"),
)
EXTRINSIC = Category(
    "extrinsic",
    "Entity extrinsic",
    "An entity that the article never names, or a name that is wrong as a whole.",
    ("extrinsic_entity",),
)
BROKEN_SENTENCE = Category(
    "broken_sentence",
    "Broken sentence",
    "A sentence cut short, ending on a dangling preposition, pronoun or determiner.",
    ("broken_sentence",),
)
ENTITY_ERRORS = (INTRINSIC, EXTRINSIC)
OTHER_ERRORS = (
    Category("modifier", "Modifier", "A wrong adjective, title or other description."),
    Category("event", "Event", "The wrong action or happening."),
    Category("event_time", "Event-time", "A wrong date, time or order of events.", ("wrong_time",)),
    Category("location", "Location", "The wrong place.", ("wrong_place",)),
    Category("negation", "Negation", "Any phrase that contradicts the article's meaning."),
    Category("number", "Number", "A wrong count, amount, age or score.", ("wrong_number",)),
    Category("misspelling", "Misspelling", "One or two wrong characters in a name.", ("misspelling",)),
)
ERRORS = (*ENTITY_ERRORS, *OTHER_ERRORS, BROKEN_SENTENCE)

FAKE = Category("fake", "FAKE", "It states something that the sentence contradicts or does not say.")
VERDICTS = (
    Category("faithful", "FAITHFUL", "All that it states accords with the sentence."),
    FAKE,
    Category("unclear", "UNCLEAR", "It is too incomplete or garbled to judge."),
)


def get_categories(is_headline_corpus: bool) -> tuple[Category, ...]:
    """Select the categories of a review page.

    Args:
        is_headline_corpus: Whether the corpus belongs to the FTSum branch of the pipeline.

    Returns:
        `VERDICTS` for a headline corpus, otherwise `ERRORS`.
    """
    return VERDICTS if is_headline_corpus else ERRORS


def get_main_error(is_headline_corpus: bool) -> Category:
    """Select the error that the corpus's paper aims to reduce.

    Args:
        is_headline_corpus: Whether the corpus belongs to the FTSum branch of the pipeline.

    Returns:
        `FAKE` for a headline corpus, otherwise `INTRINSIC`.
    """
    return FAKE if is_headline_corpus else INTRINSIC
