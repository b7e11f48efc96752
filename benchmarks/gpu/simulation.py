"""Models that run for their cost, and then return realistic outputs instead of those of their random weights.

Random outputs would give the guard an unrealistic workload. The constants below were set from the real models'
outputs for 16 CNN/DailyMail test articles, with the guard on bart-large-cnn. A summary had 3.1 sentences and 51 words,
and half of the sentences were exact copies. The guard requested 1.6 NLI pairs and 3.5 NER texts per summary, flagged 8%
of the sentences, and requested samples for 1 summary.

The unsupported fraction of the checker's row, which checks the references, is an assumption and not a measurement.
"""

import random
import re
from collections import Counter
from collections.abc import Sequence

from scipy.special import expit

from faithsum.checking.models import CheckerModels
from faithsum.decoding.summarizer import Summarizer
from faithsum.models.ner import NameTag
from faithsum.models.nli.records import NLIPair, NLIPrediction
from faithsum.text.function_words import FUNCTION_WORDS
from faithsum.text.sentences import split_sentences

# The mean and standard deviation of the log-odds of entailment.
_SUPPORTED_LOG_ODDS, _UNSUPPORTED_LOG_ODDS = (5.0, 0.9), (0.0, 2.5)
_CONTRADICTION_FRACTION = 0.35
_SENTENCE_COUNT, _SOURCE_SENTENCE_COUNT, _MAX_SENTENCE_WORDS = 3, 8, 20
_COMPRESSION_PROBABILITY, _NAME_SWAP_PROBABILITY = 0.5, 0.03
_BEAM_COUNT = 4
_CAPITALIZED_WORD = re.compile(r"\b[A-Z][a-z]+\b")


def _tag_capitalized_words(text: str) -> list[NameTag]:
    """Label each run of capitalized words as one name, whose type depends on its first word."""
    tags: list[NameTag] = []
    for match in _CAPITALIZED_WORD.finditer(text):
        if match[0].lower() not in FUNCTION_WORDS:
            continues_name = tags and tags[-1].end + 1 == match.start()
            first_label = ("B-PER", "B-LOC", "B-PER", "B-ORG")[len(match[0]) % 4]
            tags.append(NameTag(*match.span(), f"I{tags[-1].label[1:]}" if continues_name else first_label))
    return tags


class SimulatedModels:
    """The checker's models, with tags from capitalization and NLI probabilities seeded by the hypothesis.

    Args:
        models: The models to run.
        unsupported_fraction: The fraction of hypotheses that are not clearly entailed.

    Attributes:
        models: The replacement for `models`.
        counts: The calls of each model, and their inputs.
    """

    def __init__(self, models: CheckerModels, unsupported_fraction: float) -> None:
        self._models, self._unsupported_fraction = models, unsupported_fraction
        self.models, self.counts = CheckerModels(self._tag_texts, self._classify_pairs), Counter[str]()

    def _tag_texts(self, texts: Sequence[str]) -> list[list[NameTag]]:
        self.counts.update(ner_calls=1, ner_texts=len(texts))
        self._models.tag_names(texts)
        return [_tag_capitalized_words(text) for text in texts]

    def _classify_pairs(self, pairs: Sequence[NLIPair]) -> list[NLIPrediction]:
        self.counts.update(nli_calls=1, nli_pairs=len(pairs))
        self._models.classify_pairs(pairs)
        return [self._draw_prediction(random.Random(hypothesis)) for _, hypothesis in pairs]

    def _draw_prediction(self, generator: random.Random) -> NLIPrediction:
        is_unsupported = generator.random() < self._unsupported_fraction
        entailment = float(expit(generator.gauss(*(_UNSUPPORTED_LOG_ODDS if is_unsupported else _SUPPORTED_LOG_ODDS))))
        contradiction = _CONTRADICTION_FRACTION * (1 - entailment)
        return NLIPrediction(entailment, contradiction, 1 - entailment - contradiction, overlong=False)


def _build_candidates(document: str) -> list[str]:
    """Build the beams, which differ in their last sentence, and as many samples, from the document's lead."""
    generator, sources = random.Random(document), split_sentences(document)[:_SOURCE_SENTENCE_COUNT]
    names = [name for name in _CAPITALIZED_WORD.findall(document) if name.lower() not in FUNCTION_WORDS]

    def rewrite_sentence(source: str) -> str:
        words = source.split()[:_MAX_SENTENCE_WORDS]
        if len(words) > 4 and generator.random() < _COMPRESSION_PROBABILITY:
            del words[generator.randrange(1, len(words) - 2)]
        sentence = " ".join(words).rstrip(".,") + "."
        if names and generator.random() < _NAME_SWAP_PROBABILITY:
            return _CAPITALIZED_WORD.sub(generator.choice(names), sentence, count=1)
        return sentence

    def draw_sentences(population: list[str], count: int) -> list[str]:
        return [rewrite_sentence(source) for source in generator.sample(population, min(count, len(population)))]

    prefix = [rewrite_sentence(source) for source in sources[: _SENTENCE_COUNT - 1]]
    beams = [[*prefix, *draw_sentences(sources[len(prefix) :], 1)] for _ in range(_BEAM_COUNT)]
    samples = [draw_sentences(sources, _SENTENCE_COUNT) for _ in range(_BEAM_COUNT)]
    return [" ".join(sentences) for sentences in (*beams, *samples)]


class SimulatedSummarizer:
    """A summarizer whose outputs are the document's sentences, some shortened and a few with a name swapped.

    Args:
        summarizer: The summarizer to run.
        documents: Every document that will be summarized. The outputs are built in advance, and so are not timed.

    Attributes:
        sampled_count: The number of documents for which samples were requested.
    """

    def __init__(self, summarizer: Summarizer, documents: Sequence[str]) -> None:
        self._summarizer, self.sampled_count = summarizer, 0
        self._candidates = {document: _build_candidates(document) for document in documents}

    def generate_candidates(self, documents: list[str]) -> list[list[str]]:
        self._summarizer.generate_candidates(documents)
        return [self._candidates[document][:_BEAM_COUNT] for document in documents]

    def generate_samples(self, documents: list[str], copy_bonuses: Sequence[float]) -> list[list[str]]:
        self.sampled_count += len(documents)
        self._summarizer.generate_samples(documents, copy_bonuses)
        return [self._candidates[document][_BEAM_COUNT:] for document in documents]
