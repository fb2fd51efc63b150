// A table as LaTeX that fits the page. The rules in LATEX are latex.json's, which export shares.

function latexText(text) {
  const codePoint = (sign) => `{[}U+${sign.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}]`;
  return text
    .normalize("NFC")
    .replace(new RegExp(LATEX.special, "gu"), (sign) => LATEX.signs[sign] ?? codePoint(sign))
    .replace(/-(?=-)/g, "-{}");
}

function latexTable([head, ...body]) {
  // Long text wraps, so that the rest need not shrink for it.
  const isLong = head.map((_, at) => [head, ...body].some((row) => row[at]?.length > 30));
  const columns = "l".repeat(head.length);
  const wrapped = (text) => `\\raggedright ${latexText(text).replaceAll("\\_", "\\_\\allowbreak{}")}`;
  const cell = (text, at) => (isLong[at] ? `\\parbox[t]{14em}{${wrapped(text)}\\strut}` : latexText(text));
  const line = (row) => `${row.map(cell).join(" & ")} \\\\`;
  const pages = [[]];
  let used = 0;
  for (const row of body) {
    const height = Math.ceil(Math.max(1, ...row.map((text, at) => (isLong[at] * text.length) / 30)));
    if (used && used + height > LATEX.rows) {
      pages.push([]);
      used = 0;
    }
    pages.at(-1).push(line(row));
    used += height;
  }
  const tables = pages.map((lines) => {
    const tabular = [`\\begin{tabular}{${columns}}`, "\\toprule", line(head), "\\midrule", ...lines];
    const whole = [...tabular, "\\bottomrule", "\\end{tabular}"].join("\n");
    return `\\noindent${LATEX.fit.replace("TABULAR", () => whole)}`;
  });
  return `${LATEX.needs}\n${tables.join("\n\n")}`;
}
