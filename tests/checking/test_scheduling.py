"""Documents share model calls, in this process or in workers, without any effect on the results."""

import os
import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_models import CountingModels, generate_documents, generate_summaries

from faithsum.checking.api import Checker, check
from faithsum.checking.scheduling import Scheduler
from faithsum.checking.tasks import request_missing
from faithsum.errors import FaithsumError

DOCUMENTS = [f"Ines Brandt won {count} finals in Oslo. Carla Okafor sold the boat." for count in range(2, 10)]
SUMMARIES = [f"Carla Okafor won {count} finals in Oslo." for count in range(2, 10)]


@pytest.fixture(scope="module")
def parallel_checker(models):
    return Checker(models=models, worker_count=2)


@given(st.lists(st.tuples(generate_documents(), st.lists(generate_summaries(), max_size=3)), max_size=6))
def test_results_are_independent_of_batch_and_workers(models, checker, parallel_checker, pairs):
    expected = [[Checker(models=models).check(document, [text])[0] for text in texts] for document, texts in pairs]
    documents, summaries = [document for document, _ in pairs], [texts for _, texts in pairs]
    assert checker.check_documents(documents, summaries) == expected
    assert parallel_checker.check_documents(documents, summaries) == expected


def test_model_call_count_is_independent_of_document_count():
    single, batched = CountingModels(), CountingModels()
    check(DOCUMENTS[:1], SUMMARIES[:1], Checker(models=single.models))
    results = check(DOCUMENTS, SUMMARIES, Checker(models=batched.models))
    assert [result.findings[0].suggestion for result in results] == ["Ines Brandt"] * len(DOCUMENTS)
    assert batched.call_counts == single.call_counts == {"ner": 2, "nli": 2}


def test_requests_are_deduplicated_and_the_cheaper_model_runs_first():
    def create_task(*requests):
        outputs = {}
        for model, text in requests:
            yield from request_missing(model, [text], outputs)
        return outputs

    def run_model(texts):
        calls.append(texts)
        return [text.upper() for text in texts]

    calls = []
    tasks = [[("nli", "a")], [("ner", "b"), ("nli", "c")], [], [("nli", "a")]]
    factories = [partial(create_task, *requests) for requests in tasks]
    results = Scheduler(0).run_tasks(factories, {"ner": run_model, "nli": run_model})
    assert results == [{"a": "A"}, {"b": "B", "c": "C"}, {}, {"a": "A"}]
    assert calls == [["b"], ["a", "c"]]


@pytest.mark.parametrize(
    ("factory", "error_type", "message"),
    [(partial(int, "x"), ValueError, "invalid literal"), (partial(os._exit, 3), FaithsumError, "status 3")],
)
def test_worker_failure_is_raised_and_the_next_call_succeeds(factory, error_type, message):
    scheduler, tasks = Scheduler(2), [partial(request_missing, "ner", ["a"], {})] * 2
    with pytest.raises(error_type, match=message):
        scheduler.run_tasks([factory, *tasks], {"ner": list})
    assert scheduler.run_tasks(tasks, {"ner": list}) == [None, None]


def test_workers_need_no_main_guard_and_exit_with_their_parent(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os\n"
        "from functools import partial\n"
        "from faithsum.checking.scheduling import Scheduler\n"
        "from faithsum.checking.tasks import request_missing\n"
        "scheduler = Scheduler(2)\n"
        "print(scheduler.run_tasks([partial(request_missing, 'ner', ['a'], {})] * 2, {'ner': list}), flush=True)\n"
        "os._exit(0)\n"
    )
    # Workers inherit standard error, so capturing it returns only after they have exited.
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)
    assert (result.stdout, result.stderr) == ("[None, None]\n", "")
