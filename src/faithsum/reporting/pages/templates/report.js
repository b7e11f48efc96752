"use strict";
{% include "dom.js" %}

const FINDING_TITLES = [...document.querySelectorAll("[data-kind]")].map((option) => option.textContent);
// `blocks` and `index` belong to the selected corpus. `matches` has the indices of its articles that pass the filters,
// and `matchIndex` is the position in `matches` of the displayed article.
let view = { blocks: [], index: null, filters: null, matches: [], matchIndex: 0 };
let latestRequestId = 0;

function decompressBlock(block) {
  const text = atob(block.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// Positions count code points, as Python does, and not the UTF-16 units of a JavaScript string.
const createSlicer = (text) => {
  const characters = Array.from(text);
  return (start, end) => characters.slice(start, end).join("");
};

function showDocument(article, start = null, end = null) {
  const pane = getElement("document");
  if (start === null) return pane.replaceChildren(article.document);
  const sliceText = createSlicer(article.document);
  const mark = createElement("mark", {}, sliceText(start, end));
  pane.replaceChildren(sliceText(0, start), mark, sliceText(end));
  pane.scrollTop = mark.offsetTop - Math.max(0, pane.clientHeight - mark.offsetHeight) / 3;
}

function createEvidenceLink(article, [kind, , , start, end], className, text) {
  const onclick = (event) => {
    event.preventDefault();
    showDocument(article, start, end);
    getElement("document").scrollIntoView({ block: "nearest" });
  };
  return createElement("a", { href: "#document", title: FINDING_TITLES[kind], className, onclick }, text);
}

function createFlaggedText(article, { text, findings }) {
  const sliceText = createSlicer(text);
  const children = [];
  let offset = 0;
  for (const finding of [...findings].sort((a, b) => a[1] - b[1])) {
    const start = Math.max(offset, finding[1]);
    if (finding[2] <= start) continue;
    children.push(sliceText(offset, start), createEvidenceLink(article, finding, "flag", sliceText(start, finding[2])));
    offset = finding[2];
  }
  return createElement("div", { className: "prose" }, ...children, sliceText(offset));
}

function createFindingItem(article, text, finding) {
  const [kind, start, end, evidenceStart, , suggestion] = finding;
  const flaggedText = createSlicer(text)(start, end);
  const description = `${FINDING_TITLES[kind]}: “${flaggedText}”${suggestion ? `, perhaps “${suggestion}”` : ""}. `;
  const link =
    evidenceStart === null ? "No passage bears on it." : createEvidenceLink(article, finding, "", "Evidence");
  return createElement("li", {}, description, link);
}

function createSummaryCard(article, summary, runTitle, risk) {
  const details = [];
  if (risk !== null) details.push(`entity risk ${(risk / 1000).toFixed(2)}`);
  else details.push("not checked");
  if (summary.truncated) details.push("saw only the article's start");
  const items = summary.findings.map((finding) => createFindingItem(article, summary.text, finding));
  return createElement(
    "div",
    { className: "summary" },
    createElement("h4", {}, runTitle, createElement("span", { className: "note" }, details.join(" · "))),
    createFlaggedText(article, summary),
    createElement("ul", { className: "note" }, ...items),
  );
}

// Scrolls each pane to the reason that the article passed the filters.
function revealMatch(article, cards, { pattern, runIndices, kindMask, hasSelectedRun }) {
  const documentMatch = pattern?.exec(article.document);
  if (documentMatch) {
    const start = Array.from(article.document.slice(0, documentMatch.index)).length;
    showDocument(article, start, start + Array.from(documentMatch[0]).length);
  }
  const hasKind = (runIndex) => article.summaries[runIndex].findings.some(([kind]) => (1 << kind) & kindMask);
  const hasQuery = (runIndex) => pattern?.test(article.summaries[runIndex].text);
  const filteredIndices = kindMask ? runIndices.filter(hasKind) : hasSelectedRun ? runIndices : [];
  const queryIndices = [...cards.keys()].filter(hasQuery);
  // A query that the document lacks is visible only in the summaries that contain it.
  const runIndex =
    filteredIndices.find(hasQuery) ?? (documentMatch ? filteredIndices[0] : null) ?? queryIndices[0] ?? filteredIndices[0];
  if (runIndex === undefined) return;
  const card = cards[runIndex];
  card.classList.add("match");
  const pane = getElement("summaries");
  const flag = [...card.querySelectorAll(".flag")].find((link) => (1 << FINDING_TITLES.indexOf(link.title)) & kindMask);
  pane.scrollTop = Math.max(card.offsetTop, flag ? flag.offsetTop + 2 * flag.offsetHeight - pane.clientHeight : 0);
}

async function showArticle(matchIndex) {
  view.matchIndex = matchIndex;
  const requestedView = view;
  const { blocks, index, filters, matches } = requestedView;
  getElement("previous").disabled = matchIndex <= 0;
  getElement("next").disabled = matchIndex >= matches.length - 1;
  if (!matches.length) {
    getElement("article").hidden = true;
    getElement("position").textContent = "No match";
    return;
  }
  const articleIndex = matches[matchIndex];
  const blockArticles = await decompressBlock(blocks[Math.floor(articleIndex / index.blockSize)]);
  const article = blockArticles[articleIndex % index.blockSize];
  if (view !== requestedView || view.matchIndex !== matchIndex) return;
  const cards = article.summaries.map((summary, runIndex) =>
    createSummaryCard(article, summary, index.runs[runIndex], index.risks[articleIndex][runIndex]),
  );
  showDocument(article);
  getElement("summaries").replaceChildren(...cards);
  getElement("article-id").textContent = `Article ${article.id}`;
  getElement("article").hidden = false;
  getElement("document").scrollTop = getElement("summaries").scrollTop = 0;
  revealMatch(article, cards, filters);
  getElement("position").textContent =
    `${(matchIndex + 1).toLocaleString("en")} of ${matches.length.toLocaleString("en")}`;
}

async function searchBlocks(blocks, pattern, requestId) {
  const matchesQuery = [];
  for (const block of blocks) {
    if (requestId !== latestRequestId) break;
    for (const article of await decompressBlock(block)) {
      const texts = [article.id, article.document, ...article.summaries.map((summary) => summary.text)];
      matchesQuery.push(texts.some((text) => pattern.test(text)));
    }
  }
  return matchesQuery;
}

async function applyFilters() {
  const requestId = ++latestRequestId;
  getElement("position").textContent = "Loading…";
  document.querySelectorAll(".selection").forEach((note, corpusIndex) => {
    note.hidden = corpusIndex !== getElement("corpus").selectedIndex;
  });
  const blocks = [...document.querySelectorAll(`script[data-corpus="${getElement("corpus").selectedIndex}"]`)];
  const index = await decompressBlock(blocks.pop());
  const query = getElement("search").value.trim();
  const pattern = query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "iu") : null;
  const matchesQuery = pattern && (await searchBlocks(blocks, pattern, requestId));
  if (requestId !== latestRequestId) return;

  const selectedRunIndex = index.runs.indexOf(getElement("run").value);
  const runOptions = index.runs.map((title) => new Option(title, title));
  getElement("run").replaceChildren(new Option("Any system", ""), ...runOptions);
  getElement("run").selectedIndex = selectedRunIndex + 1;
  const systemRunIndices = [...index.runs.keys()].filter((runIndex) => runIndex !== index.reference);
  const runIndices = selectedRunIndex < 0 ? systemRunIndices : [selectedRunIndex];
  const kindMask = Number(getElement("kind").value);
  const candidates = getElement("order").value === "random" ? index.random : [...index.risks.keys()];
  const matches = candidates.filter(
    (articleIndex) =>
      (!matchesQuery || matchesQuery[articleIndex]) &&
      (!kindMask || runIndices.some((runIndex) => index.kinds[articleIndex][runIndex] & kindMask)),
  );
  if (getElement("order").value === "risk") {
    const risks = index.risks.map((row) => Math.max(...runIndices.map((runIndex) => row[runIndex])));
    matches.sort((a, b) => risks[b] - risks[a]);
  }
  const filters = { pattern, runIndices, kindMask, hasSelectedRun: selectedRunIndex >= 0 };
  view = { blocks, index, filters, matches, matchIndex: 0 };
  await showArticle(0);
}

for (const id of ["corpus", "run", "kind", "order", "search"]) {
  // Unlike `change`, `input` also fires when the search field is cleared, and not again when it loses the focus.
  getElement(id).addEventListener("input", () => {
    getElement("controls").scrollIntoView();
    applyFilters();
  });
}
getElement("previous").addEventListener("click", () => showArticle(view.matchIndex - 1));
getElement("next").addEventListener("click", () => showArticle(view.matchIndex + 1));
applyFilters();
