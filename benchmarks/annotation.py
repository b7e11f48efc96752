"""`python -m benchmarks.annotation --data DIRECTORY`: CPU time and agreement of the annotate stage.

The baseline is version 0.1.0's workload: the first 10,000 characters of every document and every summary, with
CoreNLP's default mention distance. It alternates with the current stage on one warm server. Linux only.
"""

import json
import os
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import chdir
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import psutil
import typer
from more_itertools import chunked

from benchmarks.harness import read_dataset
from faithsum.annotation.corenlp import CoreNLP
from faithsum.annotation.entities import create_coreference_processor
from faithsum.annotation.records import Annotation
from faithsum.annotation.server import CoreNLPServer
from faithsum.annotation.settings import AnnotateSettings
from faithsum.annotation.tasks import RecordPlan
from faithsum.corpus.records import Example
from faithsum.models.tokenizer import Tokenizer, Tokens
from faithsum.preprocessing.mapping import map_words_to_tokens, select_entity_chains
from faithsum.preprocessing.selection import AnnotationPlanner
from faithsum.preprocessing.settings import HEAD_EVALUATION_DOCUMENTS, ModelSettings
from faithsum.runtime.cluster import ClusterSettings
from faithsum.runtime.hardware import count_usable_cores
from faithsum.storage.artifacts import read_records, write_records
from faithsum.text.normalization import normalize_text
from faithsum.workspace.annotation import CoreNLPStage, get_corenlp_cache_path, process_splits

# The official training and validation sizes, and the paper preset's `second_stage`.
CORPORA = {"cnndm": (287_113, 13_368, None), "xsum": (204_045, 11_332, "summary")}
BASELINE_SETTINGS = AnnotateSettings(max_mention_distance=50)
_BLOCK_SIZE, _WARM_UP_ARTICLE_COUNT = 6, 12


def read_cpu_seconds(java: psutil.Process) -> Counter[str]:
    """Read the CPU time of this process and Java. The JIT compiler's is separate, as a one-time cost."""
    seconds = Counter({"seconds": time.process_time()})
    for thread in java.threads():
        name = Path(f"/proc/{java.pid}/task/{thread.id}/comm").read_text()
        seconds["compiler_seconds" if "Compiler" in name else "seconds"] += thread.user_time + thread.system_time
    return seconds


def plan_baseline(split: str, examples: Iterable[Example]) -> Iterator[RecordPlan[Annotation, Annotation]]:
    """Plan every document and summary."""
    for example in examples:
        texts = [text[: BASELINE_SETTINGS.max_characters] for text in (example.document, example.summary)]
        yield RecordPlan(texts, lambda results: results[0])


def create_stages(settings: AnnotateSettings, second_stage: str | None) -> dict[str, CoreNLPStage[Any, Any]]:
    """Create the baseline, and the current stage under each `model.long_documents`."""
    processor = create_coreference_processor(BASELINE_SETTINGS)
    stages = {"baseline": CoreNLPStage(("train",), plan_baseline, processor, Annotation, lambda _: {})}
    for policy in ("drop", "truncate"):
        planner = AnnotationPlanner(ModelSettings(long_documents=policy), settings.max_characters, second_stage)
        processor = create_coreference_processor(settings)
        stages[policy] = replace(stages["baseline"], plan_records=planner.plan_records, processor=processor)
    return stages


def find_links(annotation: Annotation, source: Tokens) -> dict[str, set[Any]]:
    """Find the entity mentions and the coreferent mention pairs inside the source window, which training uses."""
    word_count = len(map_words_to_tokens(annotation, source)[0])
    start_chars, end_chars = annotation.word_start_chars, annotation.word_end_chars
    chains = [
        sorted((start_chars[mention.start_word], end_chars[mention.end_word - 1]) for mention in chain)
        for chain in select_entity_chains(annotation, word_count)
    ]
    return {
        "mentions": {span for chain in chains for span in chain},
        "links": {pair for chain in chains for pair in combinations(chain, 2)},
    }


def compare_chains(rows: list[tuple[Tokens, Annotation, Annotation]]) -> dict[str, Any]:
    """Compute precision and recall against the baseline, from (source, baseline, current) of each document."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for source, baseline, current in rows:
        expected, actual = find_links(baseline, source), find_links(current, source)
        for unit in expected:
            shared_count = len(expected[unit] & actual[unit])
            counts[unit].update(baseline=len(expected[unit]), current=len(actual[unit]), shared=shared_count)
    return {"documents": len(rows)} | {
        unit: {
            **count,
            "precision": round(count["shared"] / max(1, count["current"]), 3),
            "recall": round(count["shared"] / max(1, count["baseline"]), 3),
        }
        for unit, count in counts.items()
    }


def measure_corpus(
    corpus: str, examples: list[Example], settings: AnnotateSettings, java: psutil.Process, url: str
) -> dict[str, Any]:
    """Run each stage on each block of `examples` in turn, in the current directory."""
    train_size, validation_size, second_stage = CORPORA[corpus]
    stages, cache_path = create_stages(settings, second_stage), get_corenlp_cache_path()
    corpus_directory, output_directory = Path("data", corpus), Path("data", "annotated")
    costs: dict[str, Counter[str]] = defaultdict(Counter)
    annotations: dict[str, list[Annotation]] = defaultdict(list)
    for block in chunked(examples, _BLOCK_SIZE):
        write_records(corpus_directory / "train", Example, block)
        for name, stage in stages.items():
            if name != "truncate":
                cache_path.unlink(missing_ok=True)
            start_seconds, start_bytes = read_cpu_seconds(java), cache_path.stat().st_size if name == "truncate" else 0
            process_splits(stage, corpus_directory, output_directory, ClusterSettings(corenlp_url=url))
            costs[name].update(read_cpu_seconds(java) - start_seconds)
            costs[name]["cache_bytes"] += cache_path.stat().st_size - start_bytes
            annotations[name] += read_records(output_directory / "train", Annotation)
    # `truncate` finds the short documents in the cache that `drop` filled.
    costs["truncate"] += costs["drop"]
    for name in stages:
        write_records(Path(name), Annotation, annotations[name])
        costs[name]["artifact_bytes"] = sum(path.stat().st_size for path in Path(name).iterdir())
    sources = Tokenizer(ModelSettings().name).tokenize_sources([example.document for example in examples])
    rows = list(zip(sources, annotations["baseline"], annotations["truncate"], strict=True))
    short_rows, long_rows = ([row for row in rows if row[0].truncated == is_long] for is_long in (False, True))
    seconds = {name: cost["seconds"] / len(examples) for name, cost in costs.items()}
    validation_seconds = HEAD_EVALUATION_DOCUMENTS * costs["drop"]["seconds"] / max(1, len(short_rows))
    return {
        "per_article": {
            name: {key: round(value / len(examples), 3) for key, value in cost.items()} for name, cost in costs.items()
        },
        "drop_over_baseline": round(seconds["drop"] / seconds["baseline"], 3),
        "projected_core_hours": {
            "baseline": round((train_size + validation_size) * seconds["baseline"] / 3600, 1),
            "drop": round((train_size * seconds["drop"] + validation_seconds) / 3600, 1),
        },
        "within_window": compare_chains(short_rows),
        "beyond_window": compare_chains(long_rows),
    }


def sample_examples(data_directory: Path, name: str, count: int, seed: int) -> list[Example]:
    """Sample examples from one split, normalized as by the download stage."""
    rows = random.Random(seed).sample(read_dataset(data_directory, name), count)
    return [Example(row["id"], normalize_text(row["document"]), normalize_text(row["summary"])) for row in rows]


def main(
    data: Annotated[Path, typer.Option(help="The directory of real corpora. See docs/performance.md.")],
    cnndm: Annotated[int, typer.Option(help="The number of CNN/DailyMail training articles.", min=0)] = 90,
    xsum: Annotated[int, typer.Option(help="The number of XSum training articles.", min=0)] = 36,
    max_mention_distance: Annotated[int, typer.Option(min=1)] = AnnotateSettings().max_mention_distance,
    seed: int = 0,
) -> None:
    """Print the start-up cost, then one JSON line for each corpus."""
    os.environ.pop("DVC_ROOT", None)
    data, settings = data.resolve(), AnnotateSettings(max_mention_distance=max_mention_distance)
    server = CoreNLPServer(settings, count_usable_cores(), caseless=False)
    try:
        java, url = psutil.Process(server.process.pid), server.url.replace("//", "//{}:{}@".format(*server.credentials))
        texts = [example.document for example in sample_examples(data, "xsum/test", _WARM_UP_ARTICLE_COUNT, seed)]
        for step, step_texts in (("load", ["It works."]), ("load_and_warm_up", texts)):
            for step_settings in (BASELINE_SETTINGS, settings):
                create_coreference_processor(step_settings).process_texts(CoreNLP(settings, url), step_texts)
            print(json.dumps({step: {"java_seconds": round(sum(java.cpu_times()[:2]), 1)}}), flush=True)
        for corpus, count in (("xsum", xsum), ("cnndm", cnndm)):
            if count:
                examples = sample_examples(data, f"{corpus}/train", count, seed)
                with TemporaryDirectory() as directory, chdir(directory):
                    print(json.dumps({corpus: measure_corpus(corpus, examples, settings, java, url)}), flush=True)
    finally:
        server.stop_process()


if __name__ == "__main__":
    typer.run(main)
