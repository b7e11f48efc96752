"""The report page, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from faithsum.reporting.pages import browser as summaries_browser


def is_unobscured(locator):
    """Whether the start of the element is in the viewport, and neither clipped nor covered."""
    return locator.evaluate(
        """element => {
            const box = element.getClientRects()[0];
            return element.contains(document.elementFromPoint(box.left + 3, box.top + 5));
        }"""
    )


def test_report_starts_with_the_conclusion_and_has_all_measured_sections(open_page, shared_workspace):
    page = open_page(shared_workspace, "index.html")
    expect(page.locator("h1")).to_have_text(
        "CNN/DailyMail stand-in: Dual AMs and FactPEGASUS made fewer entity errors than the baseline. "
        "Gigaword stand-in: FTSum-g made fewer entity errors than the baseline."
    )
    rows = page.locator(".overview").first.locator("tbody tr")
    expect(rows.filter(has_text="Dual AMs")).to_contain_text("−37.5")
    expect(rows.filter(has_text="E-Ref AM")).to_contain_text("No difference")
    expect(page.locator("#answer .caveat")).to_contain_text("model-written")
    section_ids = page.locator("#tables > section").evaluate_all("sections => sections.map(s => s.id)")
    file_stems = {path.stem for path in (shared_workspace.root / "reports/tables").iterdir()}
    xsum_sections = {f"table_{table_number:02d}" for table_number in (2, 4, 6, 9, 13, 15)}
    assert set(section_ids) == file_stems - xsum_sections
    expect(page.locator("figure", has_text="Gate: the sentence's share").locator("polyline")).to_have_count(1)


def test_evidence_offsets_are_correct_after_emoji_and_markup(open_page, shared_workspace):
    page = open_page(shared_workspace, "index.html")
    expect(page.locator("#article-id")).to_have_text("Article =0")
    expect(page.locator("#document")).to_contain_text("</script><script>window.ran = 1</script>")
    card = page.locator(".summary").first
    expect(card.locator(".prose")).to_have_text("=1+1 🌊 Tom Okafor closed the port.")
    expect(card.locator(".flag")).to_have_text("Tom Okafor")
    original_text = page.text_content("#document")
    card.locator(".flag").click()
    expect(page.locator("#document mark")).to_have_text("Ines Varga, closed the port.")
    assert page.text_content("#document") == original_text


def test_filters_and_search_cover_all_blocks(open_page, workspace, monkeypatch):
    monkeypatch.setattr(summaries_browser, "ARTICLES_PER_BLOCK", 7)
    workspace.run_stage("report")
    page = open_page(workspace, "index.html")
    expect(page.locator("#position")).to_have_text("1 of 40")
    page.select_option("#run", "Dual AMs")
    page.select_option("#kind", label="Wrong entity")
    expect(page.locator("#position")).to_have_text("1 of 5")
    page.click("#next")
    expect(page.locator("#article-id")).to_have_text("Article =8")
    page.fill("#search", "ON DAY 32")
    expect(page.locator("#position")).to_have_text("1 of 1")
    expect(page.locator("#article-id")).to_have_text("Article =32")
    page.select_option("#kind", label="Wrong number")
    expect(page.locator("#position")).to_have_text("No match")
    page.select_option("#kind", index=0)
    page.select_option("#corpus", "Gigaword stand-in")
    expect(page.locator(".summary").first).to_contain_text("s2s-att")


def test_partial_browser_describes_its_selection_and_offers_the_random_sample(open_page, make_workspace):
    workspace = make_workspace(["news"], ["gigaword"], report={"sample_size": 10, "browser_articles": 9})
    page = open_page(workspace, "review/news.html")
    first_sampled_document = page.text_content("#document")
    page = open_page(workspace, "index.html")
    expect(page.locator("#position")).to_have_text("1 of 9")
    expect(page.locator(".selection").first).to_contain_text(
        "holds 9 of 40 test articles: a random sample of 5, and of the others the 4 with the highest entity risk"
    )
    page.select_option("#order", label="Random sample")
    expect(page.locator("#position")).to_have_text("1 of 5")
    assert page.text_content("#document") == first_sampled_document
    page.select_option("#corpus", "Gigaword")
    expect(page.locator(".selection").first).to_be_hidden()
    expect(page.locator(".selection").last).to_be_visible()


def test_narrow_page_shows_each_result_and_keeps_row_titles(open_page, shared_workspace):
    page = open_page(shared_workspace, "index.html", width=400)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    boxes = [result.bounding_box() for result in page.locator(".overview strong:not(:empty)").all()]
    assert len(boxes) == 6
    assert all(box["x"] + box["width"] <= 400 for box in boxes)
    for table in page.locator("#table_05 .scroll, #table_14 .scroll").all():
        assert table.evaluate("table => { table.scrollIntoView(); table.scrollLeft = 1e4; return table.scrollLeft; }")
        row_title = table.locator("tbody th").first
        assert is_unobscured(row_title)
        assert row_title.bounding_box()["width"] < 200


@pytest.mark.parametrize("width", [320, 400, 1280])
def test_evidence_is_not_behind_the_menu(open_page, shared_workspace, width):
    page = open_page(shared_workspace, "index.html", width=width, height=500)
    flag = page.locator(".flag").first
    flag.evaluate("flag => flag.scrollIntoView()")
    flag.press("Enter")
    assert is_unobscured(page.locator("#document mark"))


def test_controls_match_the_content_after_back(open_page, shared_workspace):
    page = open_page(shared_workspace, "index.html")
    page.click("nav a[href='#browser']")
    page.select_option("#corpus", "Gigaword stand-in")
    expect(page.locator(".summary").first).to_contain_text("s2s-att")
    page.go_back()
    expect(page.locator("#corpus")).to_have_value("Gigaword stand-in")
    page.goto((shared_workspace.root / "reports/review/cnndm.html").as_uri())
    page.go_back()
    baseline_title = "s2s-att" if page.input_value("#corpus") == "Gigaword stand-in" else "Baseline"
    expect(page.locator(".summary").first).to_contain_text(baseline_title)


def test_search_marks_its_match_and_is_reset_when_cleared(open_page, shared_workspace):
    page = open_page(shared_workspace, "index.html", width=400)
    page.fill("#search", "on  DAY 31")
    expect(page.locator("#document mark")).to_have_text("On day 31")
    assert is_unobscured(page.locator("#document mark"))
    page.keyboard.press("Escape")
    expect(page.locator("#position")).to_have_text("1 of 40")
    page.fill("#search", "(+++++++++++)")
    expect(page.locator(".match h4")).to_contain_text("FactPEGASUS")
    page.click("#next")
    expect(page.locator("#position")).to_have_text("2 of 40")


@pytest.mark.parametrize("width", [400, 1280])
def test_filter_scrolls_to_the_matching_summary(open_page, shared_workspace, width):
    page = open_page(shared_workspace, "index.html", width=width, height=600)
    page.select_option("#run", "FactPEGASUS")
    page.select_option("#kind", label="Wrong entity")
    expect(page.locator("#position")).to_have_text("1 of 8")
    expect(page.locator(".match h4")).to_contain_text("FactPEGASUS")
    assert is_unobscured(page.locator(".match .flag"))


def test_custom_corpus_has_its_model_and_terms_and_only_measured_tables(open_page, make_workspace):
    workspace = make_workspace(
        ["cnndm", "tickets"],
        guarded=["dual"],
        model={"name": "acme/base"},
        checkpoint_systems={
            "untuned": {"corpus": "tickets", "model": "acme/base"},
            "large": {"corpus": "tickets", "model": "acme/large"},
        },
        has_summac=False,
    )
    page = open_page(workspace, "index.html")
    expect(page.locator("#answer h3").first).to_contain_text("ticketsacme/base, fine-tuned")
    rows = page.locator(".overview").first.locator("tbody tr")
    expect(rows.filter(has_text="Untuned model")).to_contain_text("acme/base, before fine-tuning")
    expect(rows.filter(has_text="large")).to_contain_text("acme/large, which was not trained here")
    terms = set(page.locator("dt").all_text_contents())
    assert {"Dual AMs", "Dual AMs, guarded", "Untuned model", "Extrinsic error", "Per 100"} <= terms
    assert "E-Ref AM" in terms and "Dual+" not in terms
    expect(page.locator(".contents li").first).to_have_text(re.compile(r"Table 1\. ROUGE\s+tickets, CNN/DailyMail"))
    tables_text = page.text_content("#tables")
    assert "not run" not in tables_text and "XSum" not in tables_text and "not computed" not in tables_text
    assert page.locator("#tables h4").count() == page.locator("#tables table").count()
    assert "41.80" in workspace.read_table("table_02")


def test_each_seed_has_a_distinct_line_style_in_charts_and_legend(open_page, make_workspace):
    page = open_page(make_workspace(["news"], seeds=[4, 5, 6], variants=["dual"]), "index.html")
    read_styles = (
        "lines => lines.map(line => getComputedStyle(line)).map(style => style.stroke + style.strokeDasharray)"
    )
    styles = page.locator("figure").first.locator("polyline").evaluate_all(read_styles)
    assert len(set(styles)) == 6
    assert page.locator(".legend line").evaluate_all(read_styles) == styles
    expect(page.locator(".legend span").last).to_have_text("Dual AMs (dual-6)")
