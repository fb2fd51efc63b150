// Which rows of a leaderboard a filter's words match.

const FEATURES = JSON.parse(document.getElementById("features")?.dataset.names ?? "[]");

const plainText = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

// A feature's name is one word, even with spaces in it. "but" or "without" turns a word round.
function termsOf(filter, features) {
  const names = features.filter((name) => name && filter.includes(name)).sort((a, b) => b.length - a.length);
  const whole = names.map((name) => `${literal(name)}(?![^\\s,()+])|`).join("");
  const found = filter.matchAll(new RegExp(`(?:(but|without) )?(${whole}[^\\s,()+]+)`, "g"));
  return [...found].map(([, not, word]) => {
    const isFeature = features.includes(word);
    // A number is matched whole, so that k=1 is not k=15.
    const before = isFeature ? "(?<![^\\s(])" : /^\d/.test(word) ? "(?<![\\d.])" : "";
    const after = isFeature ? "(?![^\\s,)])" : /\d$/.test(word) ? "(?!\\.?\\d)" : "";
    const pattern = new RegExp(before + literal(word) + after);
    const columns = [...features.keys()].filter((at) => (isFeature ? features[at] === word : pattern.test(features[at])));
    return { pattern, columns, wanted: !not };
  });
}

// data-uses lists the columns that a row's cell sees or, after a minus, those that it does not.
function usesAny(row, columns) {
  const listed = new Set(row.dataset.uses.split(" "));
  return columns.some((column) => listed.has(String(column)) !== listed.has("-"));
}

const detailsOf = (row) => document.getElementById(`cell-${row.dataset.cell}`);
const nameOf = (row) => plainText(detailsOf(row).querySelector("h4").textContent);

function wordsOf(row) {
  const cells = [...row.cells].filter((cell) => !cell.matches(".number, .range"));
  const parts = [...cells, ...detailsOf(row).querySelectorAll("h4, .parameters")];
  // Of "all features but x", x is not a word that finds the row.
  const text = parts.map((part) => part.textContent.replace(/(all features) but .*?(?= \(\w+: |$)/, "$1"));
  return plainText(`${text.join(" ")}${row.matches(".behind") ? " ruled out" : ""}`);
}

function matching(rows, filter, dataset) {
  const asked = plainText(filter).replace(/^use (?=.)|[.,;:]$/g, "");
  if (!asked) return rows;
  const named = rows.filter((row) => nameOf(row) === asked);
  if (named.length) return named;
  const terms = termsOf(asked, FEATURES[dataset].map(plainText));
  return rows.filter((row) => {
    const words = wordsOf(row);
    return terms.every(({ pattern, columns, wanted }) => (pattern.test(words) || usesAny(row, columns)) === wanted);
  });
}
