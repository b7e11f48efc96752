"""The size of the report page, and the articles that its browser holds."""

import base64
import dataclasses
import json
import logging
import random
import re
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.corpus.records import Example
from faithsum.reporting.pages import charts, report
from faithsum.reporting.pages.selection import ArticleRanking
from faithsum.reporting.settings import ReportSettings
from faithsum.storage.artifacts import read_records, write_records


def write_report(workspace, **settings):
    parameters = workspace.parameters.model_copy(update={"report": ReportSettings(sample_size=10, **settings)})
    dataclasses.replace(workspace, parameters=parameters).run_stage("report")
    return workspace.root / "reports/index.html"


def read_browser_ids(path, corpus_index):
    *blocks, _ = re.findall(rf'data-corpus="{corpus_index}">([^<]*)<', path.read_text("utf-8"))
    return [article["id"] for block in blocks for article in json.loads(zlib.decompress(base64.b64decode(block)))]


def pad_documents(workspace, corpus, byte_count):
    """Append incompressible text to each document."""
    directory, generator = workspace.root / "data/corpus" / corpus / "test", random.Random(0)
    examples = [
        dataclasses.replace(example, document=f"{example.document} {generator.randbytes(byte_count).hex()}")
        for example in read_records(directory, Example)
    ]
    write_records(directory, Example, examples)


def test_page_of_long_documents_stays_under_15_megabytes(workspace):
    for corpus in ("cnndm", "gigaword"):
        pad_documents(workspace, corpus, 160_000)
    path = write_report(workspace)
    assert 0.9 * report.MAX_PAGE_BYTES < path.stat().st_size <= report.MAX_PAGE_BYTES < 15_000_000
    assert all(20 < len(read_browser_ids(path, corpus_index)) < 40 for corpus_index in (0, 1))


@pytest.mark.parametrize("max_page_bytes", [400_000, 700_000])
def test_large_corpus_gets_the_unused_bytes_of_a_small_corpus(workspace, monkeypatch, max_page_bytes):
    monkeypatch.setattr(report, "MAX_PAGE_BYTES", max_page_bytes)
    pad_documents(workspace, "cnndm", 10_000)
    path = write_report(workspace)
    assert max_page_bytes - 50_000 < path.stat().st_size <= max_page_bytes
    assert len(read_browser_ids(path, 1)) == 40
    assert f"holds {len(read_browser_ids(path, 0))} of 40 test articles" in path.read_text("utf-8")


def test_explicit_article_count_overrides_the_size_limit(workspace, monkeypatch, caplog):
    monkeypatch.setattr(report, "MAX_PAGE_BYTES", 1000)
    with caplog.at_level(logging.WARNING):
        assert len(read_browser_ids(write_report(workspace, browser_articles=25), 0)) == 25
    assert "report.browser_articles is 25" in caplog.text
    assert read_browser_ids(write_report(workspace), 0) == []


def test_browser_contains_the_seeded_sample_and_the_highest_risks(workspace):
    review_page = (workspace.root / "reports/review/cnndm.html").read_text("utf-8")
    sample_ids = re.findall(r'"id": "(=\d+)"', review_page)
    # Each of these articles has an error in some system's summary, and risks fall with the article's index.
    risky_ids = [f"={index}" for index in range(40) if not (index % 2 and index % 3 and index % 5)]
    expected = sample_ids + [article_id for article_id in risky_ids if article_id not in sample_ids][:10]
    assert len(expected) == 20
    assert set(read_browser_ids(write_report(workspace, browser_articles=20), 0)) == set(expected)


def test_unchecked_corpus_is_sampled_at_random(make_workspace):
    path = write_report(make_workspace(["news"], has_checks=False), browser_articles=7)
    assert "holds 7 of 40 test articles</b>, chosen at random." in path.read_text("utf-8")


@given(st.permutations(range(12)), st.permutations(range(12)), st.integers(0, 14))
def test_selection_has_the_requested_size_and_contains_smaller_selections(random_order, risk_order, article_count):
    ranking = ArticleRanking([str(index) for index in range(12)], random_order, risk_order)
    smaller, larger = (ranking.select_articles(count).indices for count in (article_count, article_count + 1))
    assert len(set(smaller)) == len(smaller) == min(12, article_count)
    assert set(smaller) <= set(larger)


def test_curves_get_fewer_points_when_there_are_many_runs(workspace, monkeypatch):
    def count_points():
        curves = re.findall(r'<polyline points="([^"]*)"', write_report(workspace).read_text("utf-8"))
        return sum(len(curve.split()) for curve in curves)

    assert count_points() > 1200
    monkeypatch.setattr(charts, "_MAX_PAGE_POINTS", 1200)
    assert 0 < count_points() <= 1200
