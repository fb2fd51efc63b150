// Copying a table as CSV, Markdown or LaTeX, and saving a picture as SVG.

const FORMATS = {
  CSV(rows) {
    const isFormula = (text) => /^[=+\-@]/.test(text) && !/^[+-][\d.,e+-]+$/.test(text);
    const safe = (text) => (isFormula(text) ? `'${text}` : text);
    const quoted = (text) => (/[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    return rows.map((row) => row.map(safe).map(quoted).join(",")).join("\n");
  },
  Markdown([head, ...body]) {
    const line = (row) => `| ${row.map((text) => text.replace(/[\\`*_[\]<>|$&~]/g, "\\$&")).join(" | ")} |`;
    return [head, head.map(() => "---"), ...body].map(line).join("\n");
  },
  LaTeX: latexTable,
};

function textOf(table) {
  const plain = (cell) => cell.textContent.replace(/\s+/g, " ").replaceAll("−", "-").trim();
  return [...table.rows]
    .filter((row) => !row.hidden)
    .map((row) => [...row.cells].filter((cell) => !cell.matches("[hidden], .drawn")).map(plain));
}

function announce(message) {
  const status = document.getElementById("status");
  status.textContent = message;
  setTimeout(() => (status.textContent = ""), 2000);
}

// A page served over plain HTTP, or shown in a frame, may not use the clipboard API.
function copyByCommand(text) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy");
  document.oncopy = null;
  return isCopied;
}

async function copyTable(table, format) {
  const text = FORMATS[format](textOf(table));
  const byApi = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  announce(byApi || copyByCommand(text) ? `Copied as ${format}` : "The browser did not allow copying");
}

const SVG_STYLES = [
  "fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin", "opacity", "paint-order",
  "font-family", "font-size",
];

// A saved picture has no style sheet, so each part takes its looks along.
function styledCopy(svg) {
  const copy = svg.cloneNode(true);
  const parts = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((part, at) => {
    const style = getComputedStyle(part);
    for (const name of SVG_STYLES) parts[at].style.setProperty(name, style.getPropertyValue(name));
  });
  return copy;
}

function svgElement(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

// SVG does not wrap text. A word that is wider than a line breaks anywhere.
function linesOf(text, font, width) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font });
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= width;
  const words = text.trim().split(/[ \n]+/).flatMap((word) => (fits(word) ? `${word} ` : [...word, " "]));
  const lines = [""];
  for (const word of words) {
    if (!fits(lines.at(-1) + word)) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => line.trim()).filter(Boolean);
}

// The title, the note, the pictures, the key and any further notes, one below the other.
function saveFigure(figure) {
  const { color, backgroundColor, fontFamily } = getComputedStyle(document.body);
  const sheet = svgElement("svg", { "font-family": fontFamily, "font-size": 12, fill: color });
  sheet.append(svgElement("rect", { width: "100%", height: "100%", fill: backgroundColor }));
  const parts = [...figure.querySelectorAll("figcaption > *, svg[role=img], .legend li, .equation")];
  const groupNote = figure.closest(".figures")?.previousElementSibling;
  if (groupNote?.matches("p.quiet")) parts.push(groupNote);
  const room = Math.max(360, ...parts.map((part) => part.viewBox?.baseVal.width ?? 0));
  let y = 16;
  for (const part of parts) {
    const picture = part.matches("svg") ? part : part.querySelector("svg");
    const { width, height } = picture?.viewBox.baseVal ?? { width: 0, height: 0 };
    if (picture) {
      const copy = sheet.appendChild(styledCopy(picture));
      for (const [key, value] of Object.entries({ x: 16, y: y + 3, width, height, overflow: "visible" })) {
        copy.setAttribute(key, value);
      }
    }
    if (part === picture) {
      y += height + 8;
      continue;
    }
    const weight = part.matches("strong") ? "bold" : "normal";
    for (const line of linesOf(part.textContent, `${weight} 12px ${fontFamily}`, room - width)) {
      sheet.append(svgElement("text", { x: 16 + width, y: y + 13, "font-weight": weight }, line));
      y += 17;
    }
  }
  // The margin at the right is for a viewer whose font is wider.
  sheet.setAttribute("viewBox", `0 0 ${room + 64} ${y + 16}`);
  const link = document.createElement("a");
  link.href = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(sheet))}`;
  link.download = `${figure.querySelector("strong")?.textContent ?? "figure"}.svg`;
  link.click();
}

function addTools(figure) {
  const tools = Object.assign(document.createElement("div"), { className: "tools" });
  const add = (tag, textContent, onclick) =>
    tools.append(Object.assign(document.createElement(tag), { textContent, onclick }));
  const table = figure.querySelector("table");
  if (table) {
    add("span", "Copy as");
    for (const format in FORMATS) add("button", format, () => copyTable(table, format));
  } else if (figure.querySelector("svg[role=img]")) {
    add("button", "Save SVG", () => saveFigure(figure));
  }
  (figure.querySelector(".picture") ?? figure).append(tools);
}
