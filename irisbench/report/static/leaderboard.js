// Sorting, filtering and switching the metric of one problem's leaderboard.

function arrangeLeaderboard(board, { metric = "0", filter = "", sort }) {
  for (const part of board.closest("article").querySelectorAll("[data-metric]")) {
    part.hidden = part.dataset.metric !== metric;
  }
  for (const [name, value] of Object.entries({ metric, filter })) {
    const control = board.querySelector(`[name=${name}]`);
    if (control && control.value !== value) control.value = value;
  }
  // A board too short to have a filter must not lose rows to another's.
  filterRows(board, board.querySelector("[name=filter]") ? filter : "");
  sortRows(board, sort ?? (metric === "0" ? "rank" : "score"));
}

function filterRows(board, filter) {
  const rows = [...board.querySelector("tbody").rows];
  const shown = new Set(matching(rows, filter, board.closest("article").dataset.dataset));
  for (const row of rows) row.hidden = !shown.has(row);
  board.querySelector("output").value = filter.trim() && `${shown.size} of ${rows.length} match the filter “${filter.trim()}”`;
}

// `sort` names a column, and puts its best first; a leading minus turns that round.
function sortRows(board, sort) {
  const headings = [...board.querySelectorAll("[data-sort]:not([hidden])")];
  const heading = headings.find((each) => each.dataset.sort === sort.replace("-", "")) ?? headings[0];
  const falling = sort.startsWith("-") !== heading.hasAttribute("data-falling");
  for (const each of headings) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", falling ? "descending" : "ascending");
  board.dataset.sorted = sort;

  const body = board.querySelector("tbody");
  const compare = heading.matches(".number") ? byNumber : byText;
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    return cell.dataset.value ?? cell.textContent;
  };
  const place = (row) => row.cells[0].dataset.value;
  const rows = [...body.rows].sort(
    (a, b) => compare(key(a), key(b), falling ? -1 : 1) || byNumber(place(a), place(b), 1),
  );
  if (rows.some((row, at) => row !== body.rows[at])) body.append(...rows);
}

function byNumber(first, second, direction) {
  const [a, b] = [first, second].map((text) => parseFloat(text.replaceAll(",", "")));
  return isNaN(a) - isNaN(b) || direction * (a - b) || 0; // no value comes last, either way
}

const collator = new Intl.Collator(undefined, { numeric: true });

function byText(first, second, direction) {
  return direction * collator.compare(first, second);
}

for (const heading of document.querySelectorAll("th[data-sort]")) {
  const button = document.createElement("button");
  button.textContent = heading.textContent.trim();
  heading.replaceChildren(button);
}
