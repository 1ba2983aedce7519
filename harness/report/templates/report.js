"use strict";

// Each row of a sortable table is a <tbody>, so that its opened detail moves and hides with it.
function sortBy(table, button) {
  const heading = button.closest("th");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : "descending" in button.dataset;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const sign = descending ? -1 : 1;
  const compare = (first, second) => {
    const [a, b] = [first, second].map((body) => body.rows[0].cells[heading.cellIndex]);
    if (!("value" in a.dataset)) {
      return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    }
    // Missing values go last in either direction.
    const [x, y] = [a.dataset.value, b.dataset.value];
    return x === "" || y === "" ? (x === "") - (y === "") : sign * (x - y);
  };
  table.append(...[...table.tBodies].sort(compare));
}

function filterBy(table, query, tally) {
  const words = query.toLowerCase().split(/\s+/);
  const bodies = [...table.tBodies];
  for (const body of bodies) {
    const text = [...body.rows[0].cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    body.hidden = !words.every((word) => text.includes(word));
  }
  const shown = bodies.filter((body) => !body.hidden).length;
  tally.textContent = query ? `${shown} of ${bodies.length}` : "";
}

function toggle(row) {
  const button = row.querySelector("button[aria-expanded]");
  if (!button) return;
  const detail = row.nextElementSibling;
  detail.hidden = !detail.hidden;
  button.setAttribute("aria-expanded", !detail.hidden);
}

function showChosen(choices) {
  const chosen = choices.querySelector(":checked");
  if (!chosen) return;
  for (const panel of choices.querySelectorAll(".panel")) panel.hidden = panel.id !== chosen.value;
}

function unfold(hash) {
  const dataset = document.getElementById(hash.slice(1));
  if (!dataset?.matches("details")) return;
  dataset.open = true;
  dataset.scrollIntoView();
  dataset.querySelector("summary").focus();
}

// Back and Reload restore what was typed and chosen without an event, shortly after "pageshow".
function follow(control, event, apply) {
  control.addEventListener(event, apply);
  addEventListener("pageshow", () => setTimeout(apply));
}

for (const choices of document.querySelectorAll(".choices")) {
  follow(choices, "change", () => showChosen(choices));
}

for (const board of document.querySelectorAll(".board")) {
  const table = board.querySelector(".sortable");
  const input = board.querySelector("input");
  follow(input, "input", () => filterBy(table, input.value, board.querySelector("output")));
  for (const button of table.tHead.querySelectorAll("button")) {
    button.addEventListener("click", () => sortBy(table, button));
  }
  for (const body of table.tBodies) {
    body.rows[0].addEventListener("click", () => toggle(body.rows[0]));
  }
}

unfold(location.hash);
addEventListener("hashchange", () => unfold(location.hash));
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    // Inside a frame such as MLflow's, following a link to an anchor would leave the page.
    if (window === top && link.hash !== location.hash) return;
    event.preventDefault();
    unfold(link.getAttribute("href"));
  });
}

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll(".dataset:not([open])")];
  for (const dataset of folded) dataset.open = true;
});
addEventListener("afterprint", () => {
  for (const dataset of folded) dataset.open = false;
});
