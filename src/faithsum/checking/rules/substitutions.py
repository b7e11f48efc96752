"""Substitutions that test whether another entity of the article fits a slot better than the summary's.

Word overlap proposes the alternative entities, and the NLI model classifies the sentence with each.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from faithsum.checking.article import Article
from faithsum.checking.claims import Claim, SuspectedError, join_sentences
from faithsum.checking.mentions import NAMES, Mention
from faithsum.checking.records import FindingKind
from faithsum.checking.rules.pronouns import is_quoted, suggest_opposite_pronoun
from faithsum.models.nli.records import NLIPair
from faithsum.text import lexicon
from faithsum.text.words import Word

# The mentions of some of the article's sentences, by sentence index.
ArticleMentions = Mapping[int, Sequence[Mention]]
Replacement = tuple[Mention, str]

_FINDING_KINDS: dict[str, FindingKind] = {
    "place": "wrong_place",
    "number": "wrong_number",
    "time": "wrong_time",
    "pronoun": "wrong_pronoun",
}
# The distance, in words, at which a shared word has half its weight.
_HALF_WEIGHT_DISTANCE = 8
# The fraction of the original mention's fit that an alternative entity must exceed.
_MIN_FIT_FRACTION = 0.8
_MAX_OCCURRENCES = 50


@dataclass(frozen=True, slots=True)
class Substitution:
    """A comparison of a sentence with an edited version.

    Attributes:
        suspected_error: The error to report if `substituted_pair` has much higher entailment log-odds.
        original_pair: The NLI input with the summary's entity.
        substituted_pair: The NLI input with the alternative entity.
        priority: Substitutions of higher priority are classified first.
    """

    suspected_error: SuspectedError
    original_pair: NLIPair
    substituted_pair: NLIPair
    priority: float


class _SlotContext:
    """The words around a mention of a claim, each with its signed distance and its weight if it has content."""

    def __init__(self, claim: Claim, slot: Mention, article: Article) -> None:
        self._words = [
            (word.stem, distance, article.compute_weight(word.stem) if word.is_content else None)
            for distance, word in _enumerate_context(claim.words, slot.start_word, slot.end_word)
        ]
        self._stems = {stem for stem, _, _ in self._words}

    def compute_fit(self, words: Sequence[Word], start_word: int, end_word: int) -> float:
        """Return the weighted overlap of this context with that of `words[start_word:end_word]`."""
        distances: dict[str, int] = {}
        for distance, word in _enumerate_context(words, start_word, end_word):
            if word.stem in self._stems and (word.stem not in distances or abs(distance) < abs(distances[word.stem])):
                distances[word.stem] = distance
        fit = 0.0
        for stem, claim_distance, content_weight in self._words:
            if (distance := distances.get(stem, 0)) != 0:
                weight = float(claim_distance == distance) if content_weight is None else content_weight
                side_weight = 1.0 if claim_distance * distance > 0 else 0.6
                fit += side_weight * weight / (1 + (abs(claim_distance) + abs(distance)) / _HALF_WEIGHT_DISTANCE)
        return fit


def _enumerate_context(words: Sequence[Word], start_word: int, end_word: int) -> Iterator[tuple[int, Word]]:
    """Yield the words outside `words[start_word:end_word]`, each with its signed, nonzero distance from that range."""
    return chain(enumerate(words[:start_word], -start_word), enumerate(words[end_word:], 1))


def _compute_original_fit(context: _SlotContext, slot: Mention, article: Article) -> float:
    """Return the best fit of the slot's entity over the occurrences of its surname or its rarest word."""
    rarest_key = min(slot.keys, key=lambda key: len(article.word_positions.get(key, ())))
    key = slot.keys[-1] if slot.category == "person" else rarest_key
    fits = [0.0]
    for sentence_index, position in article.word_positions.get(key, ())[:_MAX_OCCURRENCES]:
        words, unclipped_start = article.sentences[sentence_index].words, position - slot.keys.index(key)
        start_word = max(0, unclipped_start)
        end_word = start_word + len(words[start_word : unclipped_start + len(slot.words)])
        fits.append(context.compute_fit(words, start_word, end_word))
    return max(fits)


def _is_substitutable(slot: Mention, alternative: Mention) -> bool:
    if not set(slot.keys).isdisjoint(set(alternative.keys) - lexicon.GENERIC_NAME_WORDS - lexicon.SCALES.keys()):
        return False
    if slot.quantity and alternative.quantity:
        return not slot.quantity.is_consistent_with([alternative.quantity.value])
    if slot.category in NAMES and alternative.category in NAMES:
        # The NER model confuses teams with their cities, and companies with their founders.
        categories = {slot.category, alternative.category}
        return len(categories) == 1 or ("name" in categories and "miscellaneous" not in categories)
    return slot.category == alternative.category == "time" and not slot.quantity and not alternative.quantity


def _find_slot_sources(claim: Claim, slot: Mention, article: Article) -> list[int]:
    """Return the source sentences of the rest of the claim, and the one before the best if that has an anaphor."""
    context_words = [*claim.words[: slot.start_word], *claim.words[slot.end_word :]]
    indices = article.find_source_sentences(context_words, max_count=2)
    previous_indices = [index - 1 for index in indices[:1] if article.depends_on_previous(index)]
    return list(dict.fromkeys([*indices, *previous_indices]))


def _extend_premise(claim: Claim, source_index: int, article: Article) -> str:
    sentence = join_sentences(article, [source_index])
    return claim.premise if sentence in claim.premise else f"{sentence} {claim.premise}"


def _build_replacements(
    claim: Claim, slot: Mention, alternative: Mention, source_index: int, article: Article
) -> list[Replacement]:
    """Replace the slot, or swap the two entities if the claim already contains `alternative`."""
    replacement = (slot, article.sentences[source_index].get_text(alternative.start, alternative.end))
    duplicate = next((mention for mention in claim.mentions if mention.keys[-1] == alternative.keys[-1]), None)
    if duplicate is None or duplicate == slot or duplicate.quantity:
        return [replacement]
    is_slot_in_source = any(word.key == slot.keys[-1] for word in article.sentences[source_index].words)
    if is_slot_in_source and duplicate.category == slot.category:
        return [replacement, (duplicate, claim.sentence.get_text(slot.start, slot.end))]
    return []


def _build_slot_substitutions(
    claim: Claim, slot: Mention, source_indices: Sequence[int], article: Article, mentions: ArticleMentions
) -> Iterator[Substitution]:
    alternatives = [
        (source_index, alternative)
        for source_index in source_indices
        for alternative in mentions[source_index]
        if _is_substitutable(slot, alternative)
    ]
    if not alternatives:
        return
    context = _SlotContext(claim, slot, article)
    min_fit = _MIN_FIT_FRACTION * _compute_original_fit(context, slot, article)
    for source_index, alternative in alternatives:
        source_words = article.sentences[source_index].words
        priority = context.compute_fit(source_words, alternative.start_word, alternative.end_word) - min_fit
        if priority > 0 and (replacements := _build_replacements(claim, slot, alternative, source_index, article)):
            premise = _extend_premise(claim, source_index, article)
            error = SuspectedError(
                slot, _FINDING_KINDS.get(slot.category, "wrong_entity"), source_index, replacements[0][1]
            )
            original, substituted = claim.build_hypothesis([], article), claim.build_hypothesis(replacements, article)
            yield Substitution(error, (premise, original), (premise, substituted), priority)


def _build_gender_substitutions(claim: Claim, pronoun: Mention, article: Article) -> Iterator[Substitution]:
    """Yield the swap of the pronoun's gender, if a source sentence has a pronoun of the other gender."""
    is_male = pronoun.keys[0] in lexicon.MALE_PRONOUNS
    opposite_pronouns = lexicon.FEMALE_PRONOUNS if is_male else lexicon.MALE_PRONOUNS
    words_by_source = {
        source_index: article.sentences[source_index].words for source_index in claim.source_sentence_indices
    }
    context = _SlotContext(claim, pronoun, article)
    fits = [
        (context.compute_fit(words, position, position + 1), source_index)
        for source_index, words in words_by_source.items()
        for position, word in enumerate(words)
        if word.key in opposite_pronouns
    ]
    if fits:
        (fit, source_index), replacement = max(fits), suggest_opposite_pronoun(claim, pronoun)
        original = claim.build_hypothesis([], article)
        substituted = claim.build_hypothesis([(pronoun, replacement)], article)
        error = SuspectedError(pronoun, "wrong_pronoun", source_index, replacement)
        yield Substitution(error, (claim.premise, original), (claim.premise, substituted), fit)


def is_copy(claim: Claim, article: Article) -> bool:
    """Test whether a claim is extractive.

    Args:
        claim: A sentence of a summary.
        article: The indexed source document.

    Returns:
        Whether it has exactly the words of a source sentence. A fragment is no copy, because the omitted words may
        negate it, or contain its subject.
    """
    keys = [word.key for word in claim.words]
    return any(keys == [word.key for word in article.sentences[index].words] for index in claim.source_sentence_indices)


def find_alternative_sources(
    claim: Claim, presence_errors: Sequence[SuspectedError], article: Article
) -> dict[Mention, list[int]]:
    """Select the mentions of `claim` to substitute, and the sentences in which to look for their alternatives.

    Args:
        claim: A sentence of a summary.
        presence_errors: The summary's mentions that the article lacks.
        article: The indexed source document.

    Returns:
        For each mention to substitute, indices of the article's sentences. A pronoun has none.
    """
    errors = [error for error in presence_errors if error.mention in claim.mentions]
    # One substitution cannot correct a claim that would still contain an absent mention.
    if len(errors) > 1 or any(error.suggestion for error in errors) or is_copy(claim, article):
        return {}
    slots = [error.mention for error in errors] or claim.mentions
    return {slot: [] if slot.category == "pronoun" else _find_slot_sources(claim, slot, article) for slot in slots}


def build_entity_substitutions(
    claim: Claim, source_indices: Mapping[Mention, Sequence[int]], article: Article, mentions: ArticleMentions
) -> Iterator[Substitution]:
    """Build the substitutions of another entity or pronoun into a claim.

    Args:
        claim: A sentence of a summary, with its premise.
        source_indices: The result of `find_alternative_sources`.
        article: The indexed source document.
        mentions: The mentions of at least the sentences in `source_indices`.

    Yields:
        The substitutions, slot by slot.
    """
    for slot, sentence_indices in source_indices.items():
        if slot.category != "pronoun":
            yield from _build_slot_substitutions(claim, slot, sentence_indices, article, mentions)
        elif not is_quoted(claim, slot):
            yield from _build_gender_substitutions(claim, slot, article)


def _is_possible_subject(mention: Mention) -> bool:
    """Return whether `mention` is a person near the start of its sentence, allowing for a title or an occupation."""
    return mention.category == "person" and mention.start_word <= 4


def _find_subject(mentions: Sequence[Mention]) -> Mention | None:
    return next(filter(_is_possible_subject, mentions), None)


def find_antecedent_sources(claim: Claim, previous: Claim, article: Article) -> list[int]:
    """Find the sentences that may name another antecedent for the "he" or "she" that starts `claim`.

    Args:
        claim: A sentence of a summary.
        previous: The sentence before it, whose subject the pronoun refers to.
        article: The source text.

    Returns:
        Indices of the article's sentences, from the claim's source backwards until that subject occurs.
    """
    if (
        claim.words[0].key not in ("he", "she")
        or not claim.source_sentence_indices
        or not (subject := _find_subject(previous.mentions))
    ):
        return []
    sentence_indices = []
    for index in range(claim.source_sentence_indices[0], max(-1, claim.source_sentence_indices[0] - 3), -1):
        if not set(subject.keys).isdisjoint(word.key for word in article.sentences[index].words):
            break
        if not article.depends_on_previous(index):
            sentence_indices.append(index)
    return sentence_indices


def build_antecedent_substitutions(
    claim: Claim, previous: Claim, source_indices: Sequence[int], article: Article, mentions: ArticleMentions
) -> Iterator[Substitution]:
    """Compare the antecedent of a pronoun in the summary with its antecedent in the article.

    Args:
        claim: A sentence of a summary.
        previous: The sentence before it.
        source_indices: The result of `find_antecedent_sources`.
        article: The indexed source document.
        mentions: The mentions of at least the sentences in `source_indices`.

    Yields:
        At most one substitution.
    """
    for index in source_indices:
        if (person := _find_subject(mentions[index])) and (subject := _find_subject(previous.mentions)):
            pronoun, name = claim.mentions[0], article.sentences[index].get_text(person.start, person.end)
            premise = join_sentences(article, range(index, claim.source_sentence_indices[0] + 1))
            original = claim.build_hypothesis(
                [(pronoun, previous.sentence.get_text(subject.start, subject.end))], article
            )
            substituted = claim.build_hypothesis([(pronoun, name)], article)
            error = SuspectedError(pronoun, "wrong_pronoun", index, name)
            priority = article.compute_weight(subject.keys[-1])
            yield Substitution(error, (premise, original), (premise, substituted), priority)
            return
