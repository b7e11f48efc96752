"""Detection of the names, numbers, times and pronouns in a sentence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from faithsum.checking.article import Article
from faithsum.models.ner import NameTag
from faithsum.text import lexicon
from faithsum.text.formatting import find_label_end
from faithsum.text.names import is_capitalized
from faithsum.text.quantities import Quantity, find_quantities
from faithsum.text.words import Sentence, Word

Category = Literal["person", "place", "miscellaneous", "name", "number", "time", "pronoun"]
NAMES: tuple[Category, ...] = ("person", "place", "miscellaneous", "name")

_CATEGORY_BY_ENTITY_TYPE: dict[str, Category] = {"PER": "person", "LOC": "place", "MISC": "miscellaneous"}
_WORDS_BEFORE_MONTH = frozenset({"in", "on", "since", "until", "last", "next", "of", "from", "early", "late"})


@dataclass(frozen=True, slots=True)
class Mention:
    """A name, number, time or gendered pronoun in a sentence.

    Attributes:
        category: Its type. "miscellaneous" is a nationality, an event or similar. "name" is an organization or a name
            of unknown type.
        start_word: The position of its first word in the sentence.
        words: Its words.
        quantity: Its numeric value, if it has one.
    """

    category: Category
    start_word: int
    words: tuple[Word, ...]
    quantity: Quantity | None = None

    @property
    def start(self) -> int:
        """The index of its first character in the whole text."""
        return self.words[0].start

    @property
    def end(self) -> int:
        """The index after its last character in the whole text."""
        return self.words[-1].end

    @property
    def end_word(self) -> int:
        """The position after its last word in the sentence."""
        return self.start_word + len(self.words)

    @property
    def keys(self) -> tuple[str, ...]:
        """Its normalized words."""
        return tuple(word.key for word in self.words)


def _is_year(word: Word) -> bool:
    return len(word.text) == 4 and word.text.isdecimal() and 1500 <= int(word.text) <= 2100


def _find_number_mentions(words: Sequence[Word]) -> Iterator[Mention]:
    for quantity in find_quantities(words):
        quantity_words = tuple(words[quantity.start_index : quantity.end_index])
        surrounding_keys = [word.key for word in words[max(0, quantity.start_index - 1) : quantity.end_index + 1]]
        following_keys = [word.key for word in words[quantity.end_index : quantity.end_index + 3]]
        is_time = bool(following_keys) and following_keys[0] in lexicon.TIME_UNITS and "old" not in following_keys
        # In "one of them" and "at first", the word is not a quantity.
        if (
            len(quantity_words) == 1
            and quantity_words[0].key in ("one", "first")
            and not (is_time and quantity_words[0].key == "one")
        ):
            continue
        is_time = (
            is_time or _is_year(quantity_words[0]) or not lexicon.MONTHS.isdisjoint(set(surrounding_keys) - {"may"})
        )
        yield Mention("time" if is_time else "number", quantity.start_index, quantity_words, quantity)


def _is_month(words: Sequence[Word], position: int) -> bool:
    if words[position].key not in ("may", "march"):
        return words[position].key in lexicon.MONTHS
    adjacent_words = words[max(0, position - 1) : position + 2]
    if words[position].key == "march" and any(word.key.isdecimal() for word in adjacent_words):
        return True
    return position > 0 and words[position - 1].key in _WORDS_BEFORE_MONTH


def _find_date_mentions(words: Sequence[Word]) -> Iterator[Mention]:
    for position, word in enumerate(words):
        if word.key in lexicon.WEEKDAYS or _is_month(words, position):
            yield Mention("time", position, (word,))
        elif position and word.key in lexicon.PERIODS and words[position - 1].key in ("last", "next"):
            yield Mention("time", position - 1, tuple(words[position - 1 : position + 1]))


def count_label_words(sentence: Sentence) -> int:
    """Measure the label at the start of a sentence, such as "Fuel Costs:" or "Ann Lee:".

    Args:
        sentence: The sentence.

    Returns:
        The number of words in the label, or 0 if there is none.
    """
    label_end = find_label_end(sentence.excerpt.text)
    return sum(word.start < sentence.excerpt.offsets[label_end - 1] for word in sentence.words) if label_end else 0


def _assign_name_labels(sentence: Sentence, tags: Sequence[NameTag], article: Article) -> Iterator[str | None]:
    """Yield the NER label of each word, or "I-" for a capitalized word that the NER model missed."""
    labels = {sentence.excerpt.offsets[tag.start]: tag.label for tag in tags}
    # A label and the first word after it are capitalized whether or not they are names.
    first_position = count_label_words(sentence)
    content_words = [word for word in sentence.words[first_position + 1 :] if word.is_content]
    is_title_case = not any(word.text.islower() for word in content_words)
    for position, word in enumerate(sentence.words):
        label = labels.get(word.start)
        form = article.get_usual_form(word.key)
        is_unknown_capitalized = (
            position > first_position and is_capitalized(word.text) and not is_title_case and form is None
        )
        is_title = word.key in lexicon.TITLES and (label is None or label.endswith("PER"))
        if is_title or word.key == lexicon.UNKNOWN_WORD_KEY or not word.text[0].isalpha():
            yield None
        elif not word.is_content:
            yield label if label in ("B-PER", "I-PER") and word.key in ("will", "may") else None
        else:
            yield label or ("I-" if is_unknown_capitalized or article.is_proper_noun(word.key) else None)


def _group_labelled_words(sentence: Sentence, labels: Sequence[str | None]) -> Iterator[Mention]:
    words, start_word = sentence.words, 0
    while start_word < len(words):
        end_word, label = start_word + 1, labels[start_word]
        while label and end_word < len(words) and (next_label := labels[end_word]):
            gap = sentence.get_text(words[end_word - 1].end, words[end_word].start)
            if next_label != "I" + label[1:] or gap.strip(" -'’\\") not in ("", "." * (label[2:] == "PER")):
                break
            end_word += 1
        if label and (end_word - start_word > 1 or len(words[start_word].key) > 1):
            yield Mention(
                _CATEGORY_BY_ENTITY_TYPE.get(label[2:], "name"), start_word, tuple(words[start_word:end_word])
            )
        start_word = end_word


def _is_single_name(left: Mention, right: Mention, words: Sequence[Word], article: Article) -> bool:
    keys_between = [word.key for word in words[left.end_word : right.start_word]]
    is_absent = all(key not in article.word_positions for key in (*left.keys, *right.keys))
    if is_absent and keys_between == ["of"] and "person" not in (left.category, right.category):
        return True
    if (
        keys_between not in ([], ["of"], ["for"])
        or right.category == "person"
        or (keys_between and left.category != "name")
    ):
        return False
    keys = [left.keys[-1], *keys_between, right.keys[0]]
    for sentence_index, position in article.word_positions.get(keys[0], ()):
        article_words = article.sentences[sentence_index].words[position : position + len(keys)]
        separator = article.sentences[sentence_index].get_text(article_words[0].end, article_words[-1].start)
        if [word.key for word in article_words] == keys and "," not in separator:
            return left.category != "person" or right.category == "name"
    return False


def _merge_split_names(names: Iterable[Mention], words: Sequence[Word], article: Article) -> list[Mention]:
    """Merge the parts of a long name, such as "Delta Relief Network", that the NER model split."""
    merged_names: list[Mention] = []
    for name in names:
        if merged_names and _is_single_name(merged_names[-1], name, words, article):
            merged_names[-1] = replace(
                merged_names[-1], category="name", words=tuple(words[merged_names[-1].start_word : name.end_word])
            )
        else:
            merged_names.append(name)
    return merged_names


def find_mentions(sentence: Sentence, tags: Sequence[NameTag], article: Article) -> list[Mention]:
    """Find the mentions of one sentence.

    Args:
        sentence: The sentence.
        tags: Its NER tags, with character ranges that index its plain text.
        article: The indexed source document.

    Returns:
        Non-overlapping mentions, in order.
    """
    words = sentence.words
    mentions = [*_find_number_mentions(words), *_find_date_mentions(words)]
    for position, word in enumerate(words):
        if word.key in lexicon.GENDERED_PRONOUNS:
            mentions.append(Mention("pronoun", position, (word,)))
    used_positions = {position for mention in mentions for position in range(mention.start_word, mention.end_word)}
    labels = [
        None if position in used_positions else label
        for position, label in enumerate(_assign_name_labels(sentence, tags, article))
    ]
    names = _merge_split_names(_group_labelled_words(sentence, labels), words, article)
    return sorted([*mentions, *names], key=lambda mention: mention.start_word)
