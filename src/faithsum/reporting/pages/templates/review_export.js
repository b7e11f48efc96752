// The apostrophe prevents a spreadsheet from evaluating the cell as a formula.
const escapeCsvCell = (text) => `"${text.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

// A name that cannot be recovered from its slug gets its FNV-1a hash as a suffix, so that file names are distinct.
function buildFileName(corpus, reviewer) {
  const name = reviewer.toLowerCase();
  const slug = name.replace(/[^\p{L}\p{N}]+/gu, "-");
  if (slug.replaceAll("-", " ") === name) return `${corpus}-${slug}.csv`;
  const hash = [...name].reduce((state, character) => Math.imul(state ^ character.codePointAt(0), 16777619), 2166136261);
  return `${corpus}-${slug}_${(hash >>> 0).toString(16)}.csv`;
}

function downloadCsv(fileName, rows) {
  // Without the byte order mark, Excel does not decode the file as UTF-8.
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.join(",")}\r\n`)], { type: "text/csv" });
  createElement("a", { href: URL.createObjectURL(file), download: fileName }).click();
}
