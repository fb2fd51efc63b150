// The view lives in the address, so it can be shared: #place&problem=3&cell=190&metric=1&filter=knn.

const byId = (id) => document.getElementById(id);

// A place such as "cell-190" or "problem-3" also makes that choice.
function withPlace(view, place) {
  const [, kind, number] = /^(cell|problem)-(\d+)$/.exec(place) ?? [];
  return kind ? { ...view, cell: undefined, [kind]: number, place } : { ...view, place };
}

function currentView() {
  const [place, ...rest] = location.hash.slice(1).split("&");
  return { ...withPlace({}, place), ...Object.fromEntries(new URLSearchParams(rest.join("&"))) };
}

function go({ place = "", ...choices }, record = "pushState") {
  const made = Object.entries(choices).filter(([, value]) => value);
  history[record](null, "", `#${[place, new URLSearchParams(made)].join("&").replace(/&$/, "")}`);
  show();
}

function show() {
  const view = currentView();
  const article =
    byId(`cell-${view.cell}`)?.closest("article") ??
    byId(`problem-${view.problem}`) ??
    byId(`problem-${document.body.dataset.featured}`);
  if (!article) return;
  const problem = article.dataset.problems;
  const cell = byId(`cell-${view.cell}`) ?? article.querySelector(".cell.first");

  for (const part of document.querySelectorAll("[data-problems]")) {
    part.hidden = !part.dataset.problems.split(" ").includes(problem);
  }
  for (const select of document.getElementsByName("problem")) select.value = problem;
  for (const part of document.querySelectorAll(".chosen")) part.classList.remove("chosen");
  const marks = `[data-cell="${cell.id.replace("cell-", "")}"], .overview [href="#problem-${problem}"]`;
  for (const part of [cell, ...document.querySelectorAll(marks)]) part.classList.add("chosen");

  arrangeLeaderboard(article.querySelector(".leaderboard"), view);
  for (const figure of document.querySelectorAll("figure")) {
    if (!figure.closest("[hidden], .cell:not(.chosen)") && !figure.querySelector(".tools")) addTools(figure);
  }
}

let lastLink; // the link that chose the cell

function reveal(target, block = "start") {
  if (!target) return;
  const fold = target.closest("details");
  if (fold) fold.open = true;
  target.scrollIntoView({ block });
  focus(target);
}

function focus(target) {
  if (!target.matches("a")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

const rowOf = (cell) => document.querySelector(`.leaderboard tr[data-cell="${cell.id.replace("cell-", "")}"]`);
const isInView = (part) => part.getBoundingClientRect().top < innerHeight - 60 && part.getBoundingClientRect().bottom > 100;

// From afar: its row, with the details beside or below it.
function revealCell(cell) {
  const row = rowOf(cell);
  const table = row.closest(".scroll");
  table.scrollTop = row.offsetTop - table.clientHeight / 2;
  row.closest("figure").scrollIntoView();
  if (row.getBoundingClientRect().bottom > innerHeight) row.scrollIntoView({ block: "center" });
  cell.closest(".details").scrollTop = 0;
  lastLink = undefined;
  focus(cell);
}

// From its row or the map: the page stays still, unless the details are out of sight.
function showDetails(cell, link) {
  const details = cell.closest(".details");
  details.scrollTop = 0;
  if (!isInView(details)) cell.querySelector(".facts").scrollIntoView({ block: "nearest" });
  lastLink = link;
  focus(cell);
}

function leaveDetails(details) {
  const link = lastLink?.checkVisibility() ? lastLink : rowOf(details.querySelector(".chosen")).querySelector("a");
  (link.checkVisibility() ? link : details.closest(".explorer").querySelector("[name=filter]")).focus();
}

function arrive(place) {
  const target = byId(place);
  if (target?.matches(".cell")) revealCell(target);
  else reveal(target);
}

// The section in view, if it depends on the problem; otherwise the problem's leaderboard.
function chooseProblem(problem) {
  const section = [...document.querySelectorAll("section")].find(isInView);
  go({ ...currentView(), place: "", cell: undefined, problem });
  (section?.querySelector("[data-problems]") ? section : byId(`problem-${problem}`)).scrollIntoView();
}

document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const heading = event.target.closest("th[data-sort]");
  const row = event.target.closest(".leaderboard tbody tr");
  const link = row?.querySelector("a") ?? event.target.closest('a[href^="#"]');
  if (heading) {
    const name = heading.dataset.sort;
    const sort = heading.closest(".leaderboard").dataset.sorted === name ? `-${name}` : name;
    go({ ...currentView(), sort }, "replaceState");
  } else if (link) {
    event.preventDefault();
    const place = link.getAttribute("href").slice(1);
    const isBeside = link.closest(".explorer > :first-child");
    // A filter must not hide the row that a link from elsewhere leads to.
    const filter = isBeside || !place.startsWith("cell-") ? currentView().filter : "";
    go(withPlace({ ...currentView(), filter }, place));
    if (isBeside) showDetails(byId(place), link);
    else arrive(place);
  } else if (event.target.closest(".back")) {
    leaveDetails(event.target.closest(".details"));
  }
});

document.addEventListener("keydown", (event) => {
  const details = event.target.closest(".details");
  const isBackwards = event.key === "Tab" && event.shiftKey && event.target.matches(".cell, .back");
  if (!details || !(isBackwards || event.key === "Escape")) return;
  event.preventDefault();
  leaveDetails(details);
});

document.addEventListener("input", ({ target }) => {
  const view = currentView();
  if (target.name === "problem") chooseProblem(target.value);
  if (target.name === "metric") go({ ...view, sort: undefined, metric: target.value }, "replaceState");
  if (target.name === "filter") go({ ...view, filter: target.value }, "replaceState");
});

function followAddress() {
  const { place, cell, problem } = currentView();
  arrive(place || (cell ? `cell-${cell}` : `problem-${problem}`));
}

addEventListener("popstate", show);
addEventListener("hashchange", followAddress);
show();
followAddress();
// The browser's own jump to the address comes later, and would end at the details.
addEventListener("load", () => requestAnimationFrame(followAddress));
