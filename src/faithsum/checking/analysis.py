"""The analysis of one document's summaries by the rules and the models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

from faithsum.checking.article import Article
from faithsum.checking.claims import Claim, SuspectedError, build_premise, compute_log_odds, join_sentences
from faithsum.checking.mentions import Mention, find_mentions
from faithsum.checking.records import Finding, Note
from faithsum.checking.rules.presence import find_presence_errors
from faithsum.checking.rules.pronouns import find_dangling_pronouns, find_gender_errors
from faithsum.checking.rules.relations import find_relation_errors
from faithsum.checking.rules.substitutions import (
    Substitution,
    build_antecedent_substitutions,
    build_entity_substitutions,
    find_alternative_sources,
    find_antecedent_sources,
    is_copy,
)
from faithsum.checking.settings import CheckSettings
from faithsum.checking.tasks import Task, request_missing
from faithsum.errors import FaithsumError
from faithsum.models.ner import NameTag
from faithsum.models.nli.records import NLIPair, NLIPrediction
from faithsum.text.language import is_english
from faithsum.text.words import Sentence, find_claim_sentences

# At these entailment log-odds, no alternative entity can score much higher.
_MAX_ORIGINAL_LOG_ODDS = 4.0
# Below these log-odds, the substituted sentence is wrong too, so the substitution explains nothing.
_MIN_SUBSTITUTED_LOG_ODDS = -1.0
# A substitution with a longer premise counts as more than one against `max_rivals`.
_WORDS_PER_SUBSTITUTION = 100


@dataclass(frozen=True, slots=True)
class AnalysisOptions:
    """The steps of an analysis that use the NLI model. The presence, relation and pronoun rules always run.

    Attributes:
        classified_sentences: The sentences that get NLI scores. "abstractive" omits whole sentences of the article.
        substitute_entities: Whether to compare each sentence with versions that have another entity or pronoun. It
            requires that all sentences are classified.
        substitute_antecedents: Whether to compare the antecedent of a leading "he" or "she" with that in the article.

    Raises:
        FaithsumError: If `classified_sentences` is invalid, or is not "all" while `substitute_entities` is set.
    """

    classified_sentences: Literal["all", "abstractive", "none"] = "all"
    substitute_entities: bool = True
    substitute_antecedents: bool = True

    def __post_init__(self) -> None:
        if self.classified_sentences not in ("all", "abstractive", "none"):
            raise FaithsumError(
                f'`classified_sentences` must be "all", "abstractive" or "none", got {self.classified_sentences!r}.'
            )
        if self.substitute_entities and self.classified_sentences != "all":
            raise FaithsumError(
                f'`substitute_entities` requires `classified_sentences="all"`, got {self.classified_sentences!r}.'
            )


DEFAULT_OPTIONS = AnalysisOptions()


@dataclass(frozen=True, slots=True)
class SummaryAnalysis:
    """The per-sentence scores and the suspected errors of one summary.

    Attributes:
        article: The indexed source document.
        summary: The analyzed text.
        claims: Its sentences, with their mentions and NLI scores.
        presence_errors: Mentions that the article lacks.
        substitution_errors: Mentions in another entity's role: that of a relative, or of an alternative with much
            higher entailment log-odds.
        pronoun_errors: Pronouns with no antecedent or the wrong gender.
    """

    article: Article = field(compare=False, repr=False)
    summary: str
    claims: tuple[Claim, ...]
    presence_errors: tuple[SuspectedError, ...]
    substitution_errors: tuple[SuspectedError, ...]
    pronoun_errors: tuple[SuspectedError, ...]

    @property
    def suspected_errors(self) -> list[SuspectedError]:
        """At most one error per mention, in order. An absent name stays extrinsic even if it has an alternative."""
        errors_by_start = {error.mention.start: error for error in (*self.pronoun_errors, *self.presence_errors)}
        for error in self.substitution_errors:
            start = error.mention.start
            errors_by_start[start] = replace(error, kind=errors_by_start.get(start, error).kind)
        return [errors_by_start[start] for start in sorted(errors_by_start)]

    @property
    def errors_by_claim(self) -> list[tuple[SuspectedError, ...]]:
        """The `suspected_errors` in each of `claims`."""
        errors = {error.mention: error for error in self.suspected_errors}
        return [tuple(errors[mention] for mention in claim.mentions if mention in errors) for claim in self.claims]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The `suspected_errors` with their texts and evidence."""
        return tuple(error.build_finding(self.summary, self.article) for error in self.suspected_errors)


class SummaryAnalyzer:
    """Analyzes summaries of one document, and caches what they share: sentences, evidence and model outputs.

    Args:
        document: The source text.
        settings: The checker's settings.
    """

    def __init__(self, document: str, settings: CheckSettings) -> None:
        self.article = Article(document)
        self._settings = settings
        self._tags: dict[str, list[NameTag]] = {}
        self._predictions: dict[NLIPair, NLIPrediction] = {}
        self._article_mentions: dict[int, list[Mention]] = {}
        self._summary_mentions: dict[tuple[Sentence, str], tuple[Mention, ...]] = {}
        self._sentences: dict[str, list[Sentence]] = {}
        self._claims: dict[str, list[Claim]] = {}

    def find_skip_reason(self, summary: str) -> Note | None:
        """Test whether a summary can be checked against this document.

        Args:
            summary: The summary.

        Returns:
            The reason that it cannot, or None.
        """
        if not (words := [word for sentence in self._find_sentences(summary) for word in sentence.words]):
            return "empty_summary"
        if not self.article.sentences:
            return "empty_document"
        return None if self.article.is_english and is_english(words) else "not_english"

    def analyze_summaries(
        self, summaries: Sequence[str], options: AnalysisOptions = DEFAULT_OPTIONS
    ) -> Task[list[SummaryAnalysis]]:
        """Apply the rules and the models to summaries of this document.

        Args:
            summaries: The summaries. If any has a word, the document must have one too.
            options: The steps to run.

        Returns:
            A task that results in one analysis per summary.
        """
        article = self.article
        yield from self._build_claims(summaries)
        claims = yield from self._classify_claims([self._claims[summary] for summary in summaries], options)
        presence_errors = [
            [error for claim in group for error in find_presence_errors(claim, article)] for group in claims
        ]
        substitutions = yield from self._build_substitutions(claims, presence_errors, options)
        pairs = (
            pair
            for group in substitutions
            for substitution in group
            for pair in (substitution.original_pair, substitution.substituted_pair)
        )
        yield from request_missing("nli", pairs, self._predictions)
        return [
            SummaryAnalysis(
                article,
                summary,
                tuple(summary_claims),
                tuple(errors),
                (
                    *(error for claim in summary_claims for error in find_relation_errors(claim, article)),
                    *self._select_accepted_substitutions(summary_substitutions),
                ),
                (*find_dangling_pronouns(summary_claims), *find_gender_errors(summary_claims, article)),
            )
            for summary, summary_claims, errors, summary_substitutions in zip(
                summaries, claims, presence_errors, substitutions, strict=True
            )
        ]

    def find_article_mentions(self, sentence_indices: Iterable[int]) -> Task[dict[int, list[Mention]]]:
        """Find the mentions in sentences of the article.

        Args:
            sentence_indices: The sentences to tag.

        Returns:
            A task that results in the mentions of each sentence, by index.
        """
        article, mentions = self.article, self._article_mentions
        texts = {index: article.get_sentence_text(index) for index in sentence_indices}
        yield from request_missing("ner", texts.values(), self._tags)
        for index in texts.keys() - mentions.keys():
            mentions[index] = find_mentions(article.sentences[index], self._tags[texts[index]], article)
        return {index: mentions[index] for index in texts}

    def classify_against(self, requests: Sequence[tuple[Claim, Sequence[int]]]) -> Task[list[Claim]]:
        """Classify claims against given sentences of the article.

        Args:
            requests: Claims, each with the indices of the sentences that form its premise.

        Returns:
            A task that results in each claim with that premise and its log-odds.
        """
        article = self.article
        pairs = [(join_sentences(article, indices), claim.build_hypothesis([], article)) for claim, indices in requests]
        yield from request_missing("nli", pairs, self._predictions)
        return [self._attach_scores(claim, pair) for (claim, _), pair in zip(requests, pairs, strict=True)]

    def _attach_scores(self, claim: Claim, pair: NLIPair) -> Claim:
        return replace(
            claim,
            premise=pair[0],
            entailment_log_odds=self._compute_entailment_log_odds(pair),
            contradiction_log_odds=compute_log_odds(self._predictions[pair].contradiction),
            is_classified=True,
        )

    def _compute_entailment_log_odds(self, pair: NLIPair) -> float:
        return compute_log_odds(self._predictions[pair].entailment)

    def _find_sentences(self, summary: str) -> list[Sentence]:
        if summary not in self._sentences:
            self._sentences[summary] = find_claim_sentences(summary)
        return self._sentences[summary]

    def _build_claims(self, summaries: Sequence[str]) -> Task[None]:
        sentences = {summary: self._find_sentences(summary) for summary in summaries if summary not in self._claims}
        texts = (sentence.excerpt.text for group in sentences.values() for sentence in group)
        yield from request_missing("ner", texts, self._tags)
        for summary, group in sentences.items():
            self._claims[summary] = [self._build_claim(summary, sentence) for sentence in group]

    def _build_claim(self, summary: str, sentence: Sentence) -> Claim:
        text = sentence.excerpt.text
        if (mentions := self._summary_mentions.get((sentence, text))) is None:
            mentions = tuple(find_mentions(sentence, self._tags[text], self.article))
            self._summary_mentions[sentence, text] = mentions
        return Claim(summary, sentence, mentions, tuple(self.article.find_source_sentences(sentence.words)))

    def _should_classify(self, claim: Claim, options: AnalysisOptions) -> bool:
        if options.classified_sentences == "abstractive":
            return not is_copy(claim, self.article)
        return options.classified_sentences == "all"

    def _classify_claims(self, claims: list[list[Claim]], options: AnalysisOptions) -> Task[list[list[Claim]]]:
        """Return `claims` with the premise and log-odds of those that `options` selects."""
        pairs = {
            (summary_index, claim_index): (
                build_premise(claim.sentence, self.article, self._settings.evidence_words // len(group)),
                claim.build_hypothesis([], self.article),
            )
            for summary_index, group in enumerate(claims)
            for claim_index, claim in enumerate(group)
            if self._should_classify(claim, options)
        }
        yield from request_missing("nli", pairs.values(), self._predictions)
        classified = [list(group) for group in claims]
        for (summary_index, claim_index), pair in pairs.items():
            classified[summary_index][claim_index] = self._attach_scores(claims[summary_index][claim_index], pair)
        return classified

    def _build_substitutions(
        self, claims: list[list[Claim]], presence_errors: list[list[SuspectedError]], options: AnalysisOptions
    ) -> Task[list[list[Substitution]]]:
        """Return each summary's substitutions. All source sentences are tagged in one request."""
        article, plans, sentence_indices = self.article, [], list[int]()
        for summary_index, (group, errors) in enumerate(zip(claims, presence_errors, strict=True)):
            for claim_index, claim in enumerate(group):
                previous = group[claim_index - 1]
                substitutes_entities = (
                    options.substitute_entities and claim.entailment_log_odds < _MAX_ORIGINAL_LOG_ODDS
                )
                alternative_sources = find_alternative_sources(claim, errors, article) if substitutes_entities else {}
                substitutes_antecedents = options.substitute_antecedents and claim_index > 0
                antecedent_sources = (
                    find_antecedent_sources(claim, previous, article) if substitutes_antecedents else []
                )
                sentence_indices += chain(*alternative_sources.values(), antecedent_sources)
                plans.append((summary_index, previous, claim, alternative_sources, antecedent_sources))
        mentions = yield from self.find_article_mentions(sentence_indices)
        substitutions: list[list[Substitution]] = [[] for _ in claims]
        for summary_index, previous, claim, alternative_sources, antecedent_sources in plans:
            substitutions[summary_index] += build_entity_substitutions(claim, alternative_sources, article, mentions)
            substitutions[summary_index] += build_antecedent_substitutions(
                claim, previous, antecedent_sources, article, mentions
            )
        return [self._select_substitutions(candidates) for candidates in substitutions]

    def _select_substitutions(self, substitutions: list[Substitution]) -> list[Substitution]:
        """Return the substitutions of highest priority that fit the budget of `max_rivals`."""
        substitutions.sort(key=lambda substitution: substitution.priority)
        distinct = {substitution.substituted_pair[1]: substitution for substitution in substitutions}
        selected: list[Substitution] = []
        budget = self._settings.max_rivals * _WORDS_PER_SUBSTITUTION
        for substitution in sorted(distinct.values(), key=lambda substitution: -substitution.priority):
            budget -= max(_WORDS_PER_SUBSTITUTION, len(substitution.substituted_pair[0].split()))
            if budget >= 0 or (not selected and self._settings.max_rivals):
                selected.append(substitution)
        return selected

    def _select_accepted_substitutions(self, substitutions: Sequence[Substitution]) -> tuple[SuspectedError, ...]:
        """Return, for each sentence, the error of the accepted substitution with the highest entailment log-odds."""
        best_errors: dict[str, SuspectedError] = {}
        score_pair = self._compute_entailment_log_odds
        for substitution in sorted(substitutions, key=lambda substitution: score_pair(substitution.substituted_pair)):
            log_odds = score_pair(substitution.substituted_pair)
            gain = log_odds - score_pair(substitution.original_pair)
            if log_odds > _MIN_SUBSTITUTED_LOG_ODDS and gain >= self._settings.min_gain:
                best_errors[substitution.original_pair[1]] = substitution.suspected_error
        return tuple(best_errors.values())
