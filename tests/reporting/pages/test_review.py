"""The review page, in headless Chromium."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def enter_reviewer_name(page, name):
    page.fill("#reviewer", name)
    page.keyboard.press("Enter")


def export_labels(page, workspace):
    with page.expect_download() as download:
        page.click("#export")
    path = workspace.root / "data/labels" / download.value.suggested_filename
    download.value.save_as(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def list_item_keys(page):
    articles = json.loads(page.text_content("#review"))["articles"]
    return [summary["key"] for article in articles for summary in article["summaries"]]


def store_released_entries(page, entries):
    serialized_entries = {
        json.dumps(["faithsum", *key_parts], separators=(",", ":")): json.dumps(value)
        for key_parts, value in entries.items()
    }
    page.evaluate("entries => Object.assign(localStorage, entries)", serialized_entries)
    page.reload()


def test_review_page_hides_systems_and_findings(shared_workspace):
    source = (shared_workspace.root / "reports/review/cnndm.html").read_text("utf-8")
    assert not re.search(r"baseline|e_sent|e_ref|\bdual|factpegasus|entity_risk|evidence_", source, re.I)
    first_summary_verbs = re.findall(r'"summaries": \[\{"key": "\w+", "text": "[^"]* (closed|shut \(\++\))', source)
    assert len(first_summary_verbs) == 10
    assert len(set(first_summary_verbs)) > 2


def test_marks_persist_per_reviewer_across_reloads(open_page, shared_workspace):
    page = open_page(shared_workspace, "review/cnndm.html")
    enter_reviewer_name(page, "Ana 1")
    press_keys(page, "1", "1", "1", "Shift+Digit1", "0", "Enter", "Enter", "8")
    page.reload()
    expect(page.locator("#progress")).to_have_text("3 of 40 reviewed")
    expect(page.locator("#summary-title")).to_have_text("Summary 3 of 4")
    press_keys(page, "Backspace", "ArrowLeft", "ArrowLeft")
    expect(page.locator(".category b")).to_have_text(["2", *[""] * 8, "1"])
    page.click("text=A wrong adjective")
    press_keys(page, "Enter")
    expect(page.locator("#summary-title")).to_have_text("Summary 2 of 4")
    enter_reviewer_name(page, "Ben")
    expect(page.locator("#progress")).to_have_text("0 of 40 reviewed")
    expect(page.locator("#summary-title")).to_have_text("Summary 1 of 4")
    enter_reviewer_name(page, "ana 1")
    expect(page.locator("#summary-title")).to_have_text("Summary 2 of 4")
    expect(page.locator("#progress")).to_have_text("2 of 40 reviewed")


def test_review_page_loads_marks_in_the_released_storage_format(open_page, shared_workspace):
    page = open_page(shared_workspace, "review/cnndm.html")
    summaries = json.loads(page.text_content("#review"))["articles"][0]["summaries"]
    entries = {
        '["faithsum","reviewer"]': '"Ana"',
        '["faithsum","cnndm","place"]': json.dumps(summaries[1]["key"]),
        f'["faithsum","cnndm","ana","{summaries[1]["key"]}"]': '{"intrinsic":2}',
        f'["faithsum","cnndm","ana","{summaries[2]["key"]}"]': "{}",
    }
    page.evaluate("entries => Object.assign(localStorage, entries)", entries)
    page.reload()
    expect(page.locator("#reviewer")).to_have_value("Ana")
    expect(page.locator("#progress")).to_have_text("2 of 40 reviewed")
    expect(page.locator("#summary-title")).to_have_text("Summary 2 of 4")
    expect(page.locator(".category b").first).to_have_text("2")
    page.click("#next-unreviewed")
    expect(page.locator("#summary-title")).to_have_text("Summary 4 of 4")


def test_exported_labels_fill_the_human_columns(open_page, workspace):
    page = open_page(workspace, "review/cnndm.html")
    enter_reviewer_name(page, '=Zoë, "Z"')
    documents = set()
    for _ in range(40):
        documents.add(page.text_content("#document"))
        press_keys(page, *["1"] * ("Tom" in page.text_content("#summary")), "Enter")
    assert any("<script>" in document for document in documents)
    rows = export_labels(page, workspace)
    assert {row["reviewer"] for row in rows} == {'\'=Zoë, "Z"'}
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=") or "port" in cell]

    systems = workspace.compute_metrics("cnndm")["systems"]
    del systems["reference"]
    for metrics in systems.values():
        assert metrics["human"]["labelled"] == 10
        assert metrics["human"]["per_100"]["intrinsic"] == metrics["automatic"]["sample_per_100"]["wrong_entity"]
    assert systems["baseline"]["human"]["per_100"]["intrinsic"] > 0
    workspace.run_stage("report")
    assert "Dual AMs (human)" in workspace.read_table("table_05")
    assert "no labels" not in workspace.read_table("table_05")


def test_headline_review_exports_verdicts(open_page, workspace):
    page = open_page(workspace, "review/gigaword.html")
    enter_reviewer_name(page, "Ana")
    press_keys(page, "Enter", "3", "ArrowLeft", "2", "2", "2")
    assert [row["verdict"] for row in export_labels(page, workspace)] == ["FAKE"] * 3
    human_metrics = workspace.compute_metrics("gigaword")["systems"]["ftsum_g"]["human"]
    assert human_metrics["per_100"] == {"faithful": 0, "fake": 100, "unclear": 0}
    workspace.run_stage("report")
    assert "| FTSum-g | 0 | 100 | 0 | 1 | 87 | 6 | 7 |" in workspace.read_table("ftsum_faithfulness")


def test_each_tab_and_corpus_keeps_its_reviewer(open_page, workspace):
    first_tab, second_tab = (open_page(workspace, "review/cnndm.html") for _ in range(2))
    for page, name, key in ((first_tab, "Ana", "1"), (second_tab, "Ben", "2")):
        enter_reviewer_name(page, name)
        press_keys(page, key)
    third_tab = open_page(workspace, "review/cnndm.html")
    enter_reviewer_name(first_tab, "ANA")
    for page, name in ((first_tab, "ANA"), (second_tab, "Ben"), (third_tab, "Ben")):
        page.reload()
        expect(page.locator("#reviewer")).to_have_value(name)
    press_keys(first_tab, "1")
    rows = [*export_labels(first_tab, workspace), *export_labels(second_tab, workspace)]
    assert [(row["reviewer"], row["intrinsic"], row["extrinsic"]) for row in rows] == [
        ("ANA", "2", "0"),
        ("Ben", "0", "1"),
    ]
    expect(open_page(workspace, "review/gigaword.html").locator("#reviewer")).to_have_value("")


def test_nothing_is_marked_without_a_name(open_page, shared_workspace):
    page = open_page(shared_workspace, "review/cnndm.html")
    press_keys(page, "1", "Enter")
    page.click("#done")
    page.click("text=A wrong adjective")
    expect(page.locator("#message")).to_contain_text("Enter your name")
    assert page.evaluate("localStorage.length") == 0
    page.fill("#reviewer", "Ana")
    page.click("text=A wrong adjective")
    expect(page.locator("#progress")).to_have_text("1 of 40 reviewed")


def test_released_marks_without_a_name_are_kept_and_overwrite_nothing(open_page, workspace):
    page = open_page(workspace, "review/cnndm.html")
    first_key, second_key, *_ = list_item_keys(page)
    entries = {
        ("cnndm", "ana", first_key): {"intrinsic": 2},
        ("cnndm", "", first_key): {"intrinsic": 5},
        ("cnndm", "", second_key): {"intrinsic": 7},
    }
    store_released_entries(page, entries)
    enter_reviewer_name(page, "Ana")
    expect(page.locator("#message")).to_contain_text("Saved without a name: 1 label.")
    assert [row["intrinsic"] for row in export_labels(page, workspace)] == ["2", "7"]
    enter_reviewer_name(page, "")
    enter_reviewer_name(page, "Ben")
    assert [row["intrinsic"] for row in export_labels(page, workspace)] == ["5"]


def test_review_needs_only_the_keyboard(open_page, shared_workspace):
    page = open_page(shared_workspace, "review/cnndm.html")
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    press_keys(page, "Tab", "A", "n", "a", "Tab", "Enter")
    expect(page.locator("#progress")).to_have_text("1 of 40 reviewed")
    for _ in range(30):
        if page.evaluate("document.activeElement.id") != "export":
            press_keys(page, "Tab")
    with page.expect_download():
        press_keys(page, "Enter")
    press_keys(page, "1", "Enter")
    expect(page.locator("#summary-title")).to_have_text("Summary 3 of 4")
    page.focus("#done")
    for _ in range(3):
        page.keyboard.down("Enter")
    expect(page.locator("#progress")).to_have_text("3 of 40 reviewed")
    assert len(downloads) == 1


@pytest.mark.parametrize(("corpus", "selector"), [("cnndm", "#done"), ("gigaword", ".category button")])
def test_double_click_labels_one_summary(open_page, shared_workspace, corpus, selector):
    page = open_page(shared_workspace, f"review/{corpus}.html")
    enter_reviewer_name(page, "Ana")
    page.locator(selector).first.dblclick()
    expect(page.locator("#progress")).to_have_text(re.compile("^1 of"))
    page.locator(selector).first.click()
    expect(page.locator("#progress")).to_have_text(re.compile("^2 of"))


def test_last_item_lists_skipped_summaries_and_then_reports_completion(open_page, workspace):
    page = open_page(workspace, "review/cnndm.html")
    enter_reviewer_name(page, "Ana")
    press_keys(page, *["Enter"] * 5, "ArrowRight", *["Enter"] * 34)
    expect(page.locator("#message")).to_contain_text("1 skipped: article 2, summary 2.")
    press_keys(page, "n", "Enter")
    expect(page.locator("#message")).to_contain_text("Finished")
    expect(page.locator("#export-state")).to_have_text("40 changes not exported")
    export_labels(page, workspace)
    page.reload()
    expect(page.locator("#export-state")).to_have_text("All exported")
    press_keys(page, "Backspace")
    expect(page.locator("#export-state")).to_have_text("1 change not exported")


def test_export_without_labels_writes_no_file(open_page, shared_workspace):
    page = open_page(shared_workspace, "review/cnndm.html")
    enter_reviewer_name(page, "Ana")
    page.click("#export")
    expect(page.locator("#message")).to_have_text("Nothing was exported: “Ana” has no labels in this browser.")


def test_distinct_names_get_distinct_files(open_page, workspace):
    page = open_page(workspace, "review/cnndm.html")
    names = ["किरण", "कारण", "Jo Li", "Jo-Li", "🦊", "🦉", "李明"]
    for name in names:
        enter_reviewer_name(page, name)
        press_keys(page, "Enter")
        export_labels(page, workspace)
    assert workspace.compute_metrics("cnndm")["labels"]["human"]["reviewers"] == len(names)
    assert {"cnndm-jo-li.csv", "cnndm-李明.csv"} < {path.name for path in (workspace.root / "data/labels").iterdir()}


@pytest.mark.parametrize(("width", "height"), [(400, 700), (740, 360), (1280, 400)])
def test_next_summary_is_in_the_viewport(open_page, shared_workspace, width, height):
    page = open_page(shared_workspace, "review/cnndm.html", width, height)
    enter_reviewer_name(page, "Ana")
    page.click("text=A sentence cut short")
    page.click("#done")
    expect(page.locator("#summary")).to_be_in_viewport(ratio=0.95)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_digit_typed_with_shift_increments_and_can_be_undone(open_page, shared_workspace):
    page = open_page(shared_workspace, "review/cnndm.html")
    enter_reviewer_name(page, "Ana")
    # On AZERTY, the first key of the digit row types "1" with Shift, and "&" without.
    for key, has_shift in (("1", True), ("1", True), ("&", False)):
        page.dispatch_event("body", "keydown", {"key": key, "code": "Digit1", "shiftKey": has_shift})
    expect(page.locator(".category b").first).to_have_text("3")
    press_keys(page, "2", "u", "u")
    expect(page.locator(".category b")).to_have_text(["2", *[""] * 9])


def test_marks_are_exported_if_storage_is_full(open_page, workspace):
    page = open_page(workspace, "review/cnndm.html")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('quota'); }; }")
    enter_reviewer_name(page, "Ana")
    press_keys(page, "1", "Enter")
    expect(page.locator("#message")).to_contain_text("does not let the page save")
    assert [row["intrinsic"] for row in export_labels(page, workspace)] == ["1"]
