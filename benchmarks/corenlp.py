"""Annotation and facts, against direct use of stanza's client. Each server is warmed up before it is timed."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from benchmarks.harness import FAITHSUM, BenchmarkRow, BenchmarkRun
from faithsum.annotation.entities import create_coreference_processor
from faithsum.annotation.facts import build_request_properties, open_fact_extractor, read_facts, split_sentence_words
from faithsum.annotation.server import NO_PROXY, CoreNLPServer
from faithsum.annotation.settings import AnnotateSettings, FactSettings, ServerSettings
from faithsum.runtime.hardware import count_usable_cores

_ARTICLE_COUNT, _SENTENCE_COUNT = 10, 200


@contextmanager
def _open_stanza_client(
    properties: dict[str, str], thread_count: int, *, deterministic: bool
) -> Iterator[Callable[[list[str]], list[Any]]]:
    from stanza.server import CoreNLPClient, StartServer

    server = CoreNLPServer(ServerSettings(), count_usable_cores(), caseless=True, deterministic=deterministic)
    client = CoreNLPClient(start_server=StartServer.DONT_START, endpoint=server.url, timeout=600_000)
    options = {"properties": properties, "reset_default": True, "auth": server.credentials, "proxies": NO_PROXY}
    try:
        with ThreadPoolExecutor(thread_count) as pool:
            yield lambda texts: list(pool.map(lambda text: client.annotate(text, **options), texts))
    finally:
        server.stop_process()


def _time_repeats(run: BenchmarkRun, function: Callable[[list[Any]], list[Any]], inputs: list[Any]) -> list[Any]:
    function(inputs[:2])  # Loads the models.
    for timer in run:
        with timer:
            results = function(inputs)
    return results


def _annotate_with_faithsum(run: BenchmarkRun) -> int:
    documents = [row["document"] for row in run.read_rows("xsum/train", _ARTICLE_COUNT)]
    with create_coreference_processor(AnnotateSettings()).open_worker(None) as annotate:
        return sum(len(annotation.chains) for annotation in _time_repeats(run, annotate, documents))


def _annotate_with_stanza(run: BenchmarkRun) -> int:
    documents = [row["document"] for row in run.read_rows("xsum/train", _ARTICLE_COUNT)]
    properties = {"annotators": "tokenize,pos,lemma,ner,depparse,coref"}
    with _open_stanza_client(properties, count_usable_cores(), deterministic=False) as annotate:
        return sum(len(document.corefChain) for document in _time_repeats(run, annotate, documents))


def _extract_facts_with_faithsum(run: BenchmarkRun) -> list[list[str]]:
    sentences = [row["document"] for row in run.read_rows("gigaword/train", _SENTENCE_COUNT)]
    with open_fact_extractor(FactSettings()) as extract:
        return [facts for facts, _ in _time_repeats(run, extract, sentences)]


def _extract_facts_with_stanza(run: BenchmarkRun) -> list[list[str]]:
    sentences = [
        " ".join(split_sentence_words(row["document"])[0]) for row in run.read_rows("gigaword/train", _SENTENCE_COUNT)
    ]
    properties = build_request_properties(caseless=True, openie=True)
    del properties["openie.strip_entailments"]
    with _open_stanza_client(properties, thread_count=1, deterministic=True) as annotate:
        return _time_repeats(
            run,
            lambda texts: [read_facts(document.sentence[0], FactSettings()) for document in annotate(texts)],
            sentences,
        )


def _compare_facts(outputs: dict[str, list[list[str]]]) -> tuple[bool, dict[str, Any]]:
    equal_count = sum(map(list.__eq__, *outputs.values()))
    return equal_count == _SENTENCE_COUNT, {"sentences": _SENTENCE_COUNT, "same_facts": equal_count}


def _compare_chain_counts(outputs: dict[str, int]) -> tuple[bool, dict[str, Any]]:
    """Compare only the chain counts, because the coreference algorithms differ."""
    return outputs[FAITHSUM] >= 0.8 * outputs["stanza_default"], {"articles": _ARTICLE_COUNT, "chains": outputs}


ANNOTATION = BenchmarkRow(
    {FAITHSUM: _annotate_with_faithsum, "stanza_default": _annotate_with_stanza}, _compare_chain_counts
)
FACTS = BenchmarkRow(
    {FAITHSUM: _extract_facts_with_faithsum, "stanza_one_by_one": _extract_facts_with_stanza}, _compare_facts
)
