"use strict";
{% include "dom.js" %}

{% include "review_storage.js" %}

{% include "review_export.js" %}

const { corpus, isHeadlineCorpus, categories, articles } = JSON.parse(getElement("review").textContent);
const items = articles.flatMap((article, articleIndex) =>
  article.summaries.map((summary, summaryIndex) => ({ ...summary, article, articleIndex, summaryIndex })),
);
const MAX_LISTED_ITEMS = 5;
let reviewer = "";
let currentIndex = 0;
// The category indices that were incremented since the current item was selected, for undo.
let incrementedIndices = [];
// The value of `currentIndex` at the first mousedown of a click or double-click.
let mouseDownIndex = 0;

const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const getMarks = (item, name = reviewer) => loadValue(corpus, name.toLowerCase(), item.key);
const setMarks = (item, marks, name = reviewer) => storeValue(marks, corpus, name.toLowerCase(), item.key);
const listReviewedItems = (name = reviewer) => items.filter((item) => getMarks(item, name));
const listUnreviewedIndices = () => [...items.keys()].filter((index) => !getMarks(items[index]));

function countUnexportedChanges() {
  const exportedMarks = loadValue(corpus, reviewer.toLowerCase(), "exported") ?? {};
  return items.filter((item) => JSON.stringify(getMarks(item)) !== JSON.stringify(exportedMarks[item.key] ?? null))
    .length;
}

// Wraps an action that changes labels. It requires a name, and ignores a click whose item appeared after the first
// mousedown: the second click of a double-click would label a summary that the reviewer has not seen.
const guardAction = (action) => (event) => {
  if (!reviewer) renderPage();
  else if (!event?.detail || mouseDownIndex === currentIndex) action();
};

const categoryRows = categories.map((category, categoryIndex) => {
  const countLabel = createElement("b", {});
  const incrementButton = createElement(
    "button",
    { onclick: guardAction(() => updateMark(categoryIndex, 1)) },
    createElement("kbd", {}, String((categoryIndex + 1) % 10)),
    createElement("span", {}, category.title),
    createElement("span", { className: "note" }, category.rule),
    countLabel,
  );
  const decrementButton = createElement(
    "button",
    { onclick: guardAction(() => updateMark(categoryIndex, -1)), ariaLabel: `One less: ${category.title}` },
    "−",
  );
  const buttons = isHeadlineCorpus ? [incrementButton] : [incrementButton, decrementButton];
  return { countLabel, decrementButton, node: createElement("div", { className: "category" }, ...buttons) };
});

function describeCompletion() {
  const unreviewedItems = listUnreviewedIndices().map((index) => items[index]);
  if (!unreviewedItems.length) return "Finished: every summary is reviewed.";
  if (currentIndex < items.length - 1) return "";
  const titles = unreviewedItems
    .slice(0, MAX_LISTED_ITEMS)
    .map((item) => `article ${item.articleIndex + 1}, summary ${item.summaryIndex + 1}`);
  if (unreviewedItems.length > MAX_LISTED_ITEMS) titles.push(`${unreviewedItems.length - MAX_LISTED_ITEMS} more`);
  if (unreviewedItems[0] === items[currentIndex]) return "This is the last summary.";
  return `This is the last summary. ${unreviewedItems.length} skipped: ${titles.join("; ")}. Press N to review them.`;
}

function renderFooter(actionMessage) {
  const changeCount = countUnexportedChanges();
  const reviewedCount = listReviewedItems().length;
  const unnamedCount = reviewer ? listReviewedItems("").length : 0;
  const messages = [
    !reviewer && "Enter your name first: it distinguishes your labels from those of other reviewers.",
    unsavedValues.size && "This browser does not let the page save. Export your work before you close or reload it.",
    unnamedCount &&
      `Saved without a name: ${formatCount(unnamedCount, "label")}. To see them, clear the name. ` +
        "The next name that you enter receives those for which it has no label.",
    reviewer && describeCompletion(),
    actionMessage,
  ].filter(Boolean);
  getElement("message").textContent = messages.join(" ");
  getElement("message").hidden = !messages.length;
  getElement("progress").textContent = `${reviewedCount} of ${items.length} reviewed`;
  getElement("export-state").textContent = changeCount
    ? `${formatCount(changeCount, "change")} not exported`
    : (reviewedCount ? "All exported" : "");
  getElement("export-state").className = changeCount ? "pending" : "done";
}

function renderPage(actionMessage = "") {
  const item = items[currentIndex];
  const marks = getMarks(item);
  const title = `Article ${item.articleIndex + 1} of ${articles.length}`;
  if (getElement("article-title").textContent !== title) {
    getElement("article-title").textContent = title;
    getElement("document").textContent = item.article.document;
    getElement("article").scrollTop = 0;
  }
  getElement("summary-title").textContent = `Summary ${item.summaryIndex + 1} of ${item.article.summaries.length}`;
  getElement("summary").textContent = item.text;
  getElement("state").textContent = marks ? "✓ Reviewed" : "Not reviewed";
  getElement("state").className = marks ? "done" : "";
  categoryRows.forEach(({ countLabel, decrementButton, node }, categoryIndex) => {
    const count = marks?.[categories[categoryIndex].name] ?? 0;
    countLabel.textContent = count ? (isHeadlineCorpus ? "✓" : count) : "";
    decrementButton.disabled = !count;
    node.classList.toggle("marked", count > 0);
  });
  renderFooter(actionMessage);
}

function selectItem(index, actionMessage = "") {
  currentIndex = Math.min(Math.max(index, 0), items.length - 1);
  incrementedIndices = [];
  if (reviewer) storeValue(items[currentIndex].key, corpus, reviewer.toLowerCase(), "position");
  renderPage(actionMessage);
  getElement("summary").scrollTop = getElement("controls").scrollTop = 0;
  getElement("summary").scrollIntoView({ block: "nearest" });
}

function updateMark(categoryIndex, delta) {
  const item = items[currentIndex];
  const { name } = categories[categoryIndex];
  const marks = getMarks(item) ?? {};
  const count = isHeadlineCorpus ? delta : (marks[name] ?? 0) + delta;
  if (count < 0) return;
  setMarks(item, isHeadlineCorpus ? { [name]: 1 } : { ...marks, [name]: count });
  if (isHeadlineCorpus) return selectItem(currentIndex + 1);
  if (delta > 0) incrementedIndices.push(categoryIndex);
  renderPage();
  categoryRows[categoryIndex].node.scrollIntoView({ block: "nearest" });
}

function undoMark() {
  if (incrementedIndices.length) updateMark(incrementedIndices.pop(), -1);
}

function completeItem() {
  if (isHeadlineCorpus) return;
  setMarks(items[currentIndex], getMarks(items[currentIndex]) ?? {});
  selectItem(currentIndex + 1);
}

function selectNextUnreviewedItem() {
  const unreviewedIndices = listUnreviewedIndices();
  selectItem(unreviewedIndices.find((index) => index > currentIndex) ?? unreviewedIndices[0] ?? currentIndex);
}

function clearMarks() {
  setMarks(items[currentIndex], null);
  selectItem(currentIndex);
}

function exportLabels() {
  if (!reviewer) return getElement("reviewer").focus();
  const reviewedItems = listReviewedItems();
  if (!reviewedItems.length) return renderPage(`Nothing was exported: “${reviewer}” has no labels in this browser.`);
  const categoryNames = categories.map((category) => category.name);
  const header = ["corpus", "article", "key", "reviewer", ...(isHeadlineCorpus ? ["verdict"] : categoryNames)];
  const rows = reviewedItems.map((item) => {
    const marks = getMarks(item);
    const values = isHeadlineCorpus
      ? [Object.keys(marks)[0].toUpperCase()]
      : categoryNames.map((name) => marks[name] ?? 0);
    return [...[corpus, item.article.id, item.key, reviewer].map(escapeCsvCell), ...values];
  });
  const fileName = buildFileName(corpus, reviewer);
  downloadCsv(fileName, [header, ...rows]);
  const exportedMarks = Object.fromEntries(reviewedItems.map((item) => [item.key, getMarks(item)]));
  storeValue(exportedMarks, corpus, reviewer.toLowerCase(), "exported");
  renderPage(
    `Exported ${formatCount(rows.length, "label")}. Put ${fileName} in data/labels/, and run dvc repro. ` +
      "It replaces only an export of these summaries from this browser: rename any other file of that name.",
  );
}

function findStartIndex() {
  const isLegacyReviewer = reviewer.toLowerCase() === (loadValue("reviewer") ?? "").toLowerCase();
  const key =
    loadValue(corpus, reviewer.toLowerCase(), "position") ?? (isLegacyReviewer ? loadValue(corpus, "place") : null);
  const index = items.findIndex((item) => item.key === key);
  return index < 0 ? (listUnreviewedIndices()[0] ?? 0) : index;
}

function selectReviewer(name, actionMessage = "") {
  reviewer = getElement("reviewer").value = name;
  document.body.classList.toggle("unnamed", !name);
  selectItem(findStartIndex(), actionMessage);
}

function handleReviewerChange() {
  const name = getElement("reviewer").value.trim();
  const previousItems = listReviewedItems();
  let message = "";
  if (!reviewer) {
    // Earlier versions saved marks without a name. They never overwrite a named label, and move only once it is saved.
    for (const item of previousItems.filter((previousItem) => !getMarks(previousItem, name))) {
      setMarks(item, getMarks(item), name);
      if (!unsavedValues.size) setMarks(item, null);
    }
  } else if (previousItems.length && reviewer.toLowerCase() !== name.toLowerCase()) {
    message = `Kept under the name “${reviewer}”: ${formatCount(previousItems.length, "label")}. Enter it to see them.`;
  }
  tabStore.storeValue(name, corpus, "reviewer");
  storeValue(name, corpus, "reviewer");
  selectReviewer(name, message);
}

const ACTIONS_BY_BUTTON_ID = {
  previous: () => selectItem(currentIndex - 1),
  next: () => selectItem(currentIndex + 1),
  done: guardAction(completeItem),
  "next-unreviewed": selectNextUnreviewedItem,
  undo: guardAction(undoMark),
  clear: guardAction(clearMarks),
  export: exportLabels,
};
const BUTTON_IDS_BY_KEY = {
  arrowleft: "previous",
  arrowright: "next",
  enter: "done",
  n: "next-unreviewed",
  u: "undo",
  backspace: "clear",
};

function findKeyAction({ key, code, shiftKey }) {
  // A key that types a digit increments even with Shift, which layouts such as AZERTY require for digits.
  const isTypedDigit = /^\d$/.test(key);
  const digit = isTypedDigit ? key : /^Digit(\d)$/.exec(code)?.[1];
  if (digit) {
    const categoryIndex = (Number(digit) + 9) % 10;
    const delta = shiftKey && !isTypedDigit ? -1 : 1;
    return categoryIndex < categories.length && guardAction(() => updateMark(categoryIndex, delta));
  }
  // A layout without Latin letters is matched by the physical key.
  const keyName = key > "~" ? code.replace("Key", "") : key;
  return ACTIONS_BY_BUTTON_ID[BUTTON_IDS_BY_KEY[keyName.toLowerCase()]];
}

function handleKeyDown(event) {
  if (event.target === getElement("reviewer")) {
    if (event.key === "Enter" && !event.isComposing) getElement("article").focus();
    return;
  }
  const action = findKeyAction(event);
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  // Auto-repeat must not mark summaries as reviewed, so only the arrow keys repeat.
  if (event.repeat && !event.key.startsWith("Arrow")) return event.preventDefault();
  if (event.target.matches("button, summary")) {
    // Enter activates a control that was focused with Tab. After any other shortcut, Enter completes the item again.
    if (event.key === "Enter") return;
    getElement("article").focus({ preventScroll: true });
  }
  event.preventDefault();
  action();
}

getElement("categories").append(...categoryRows.map((row) => row.node));
for (const [id, action] of Object.entries(ACTIONS_BY_BUTTON_ID)) getElement(id)?.addEventListener("click", action);
getElement("reviewer").addEventListener("change", handleReviewerChange);
document.addEventListener("keydown", handleKeyDown);
document.addEventListener("mousedown", (event) => {
  if (event.detail <= 1) mouseDownIndex = currentIndex;
});
// A mouse click removes the focus, so that Enter still completes the item instead of activating that control.
document.addEventListener("click", (event) => event.detail && event.target.closest("button, summary")?.blur());
window.addEventListener("storage", () => renderPage());
window.addEventListener("beforeunload", (event) => {
  if (unsavedValues.size && countUnexportedChanges()) event.preventDefault();
});

selectReviewer(tabStore.loadValue(corpus, "reviewer") ?? loadValue(corpus, "reviewer") ?? loadValue("reviewer") ?? "");
if (reviewer) tabStore.storeValue(reviewer, corpus, "reviewer");
