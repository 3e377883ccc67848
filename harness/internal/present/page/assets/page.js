// Shows the one view that the address names, so that links, reload and Back all keep the reader's place.
"use strict";

const views = new Map([...document.querySelectorAll("[data-view]")].map((e) => [e.dataset.view, e]));
const sections = [...document.querySelectorAll("main > section")];
const first = document.querySelector("section[data-view]").dataset.view;
const detail = document.getElementById("detail");
const next = document.getElementById("next");
const failures = [...new Set([...document.querySelectorAll("a.failure")].map((a) => a.hash))];
const title = document.title;

// A link to a case on a version of Kubernetes that this run lacks leads to the same case on one that it has.
function find(id) {
  if (views.has(id)) return views.get(id);
  const anyVersion = id.replace(/\/v\d[^/]*$/, "") + "/";
  const key = id.startsWith("case/") && [...views.keys()].find((other) => other.startsWith(anyVersion));
  return views.get(key || first);
}

function named() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return first;
  }
}

function show(event) {
  let view = find(named());
  const notice = document.getElementById("notice");
  notice.hidden = named() === "" || named() === view.dataset.view;
  notice.textContent = `This run does not have ${named()}. What follows is ${view.dataset.view}.`;
  if (view.tagName === "SCRIPT") {
    detail.innerHTML = view.textContent;
    view = detail;
  }
  for (const section of sections) section.hidden = section !== view;

  const heading = view.querySelector("h1");
  document.title = view.dataset.view === first ? title : heading.textContent;
  if (event) heading.focus({ preventScroll: true });
  const place = history.state || { y: 0, open: null };
  if (place.open) view.querySelectorAll("details").forEach((d, i) => (d.open = place.open[i]));
  fitLabels();
  scrollTo(0, place.y);

  next.hidden = failures.length === 0;
  next.href = failures[(failures.indexOf(location.hash) + 1) % failures.length] || "";
}

// A label is shown whole or not at all. The shape's own text is a Tab or a tap away.
function fitLabels() {
  const labels = [...document.querySelectorAll("section:not([hidden]) :is(.lane, .bar) i")];
  const fits = labels.map((label) => label.offsetWidth + 4 <= label.parentElement.clientWidth);
  labels.forEach((label, i) => (label.style.visibility = fits[i] ? "visible" : "hidden"));
}

function keepPlace() {
  const open = [...document.querySelectorAll("section:not([hidden]) details")].map((d) => d.open);
  history.replaceState({ y: scrollY, open }, "");
}

function toTop() {
  scrollTo(0, 0);
  document.querySelector("section:not([hidden]) h1").focus();
}

function describe(event) {
  if (event.target.matches?.(".lane button")) detail.querySelector(".caption").textContent = event.target.title;
}

// Orders the pitfalls by the pairs of words that their errors share with the pasted one, since its names will differ.
function filter(event) {
  const words = (text) => text.toLowerCase().match(/[a-z]{2,}/g) || [];
  const pairs = (text) => new Set(words(text).slice(1).map((word, i) => `${words(text)[i]} ${word}`));
  const pasted = event.target.value.trim().toLowerCase().slice(0, 2000);
  const wanted = pairs(pasted);
  const likeness = (line) => {
    const own = [...pairs(line.textContent)];
    const shared = own.filter((pair) => wanted.has(pair)).length;
    return line.textContent.toLowerCase().includes(pasted) ? 99 : (shared * shared) / own.length || 0;
  };
  const rows = [...document.querySelectorAll("#pitfalls li")];
  const scores = rows.map((row) => Math.max(...[...row.children].map(likeness)));
  const best = Math.max(...scores);
  rows.forEach((row, i) => {
    row.hidden = scores[i] === 0 || scores[i] < best / 2;
    row.style.order = -Math.round(1000 * scores[i]);
  });
  document.getElementById("unmatched").hidden = best > 0;
}

// A browser may refuse storage to a local file. The theme then lasts until the next reload.
function theme(chosen) {
  try {
    if (chosen) localStorage.setItem("shoal-theme", chosen);
    chosen = localStorage.getItem("shoal-theme");
  } catch {}
  if (chosen) document.documentElement.dataset.theme = chosen;
}

document.getElementById("theme").onclick = () => {
  theme(getComputedStyle(document.documentElement).colorScheme === "dark" ? "light" : "dark");
};
document.getElementById("top").onclick = toTop;
document.getElementById("filter")?.addEventListener("input", filter);
addEventListener("keydown", (event) => {
  if (event.target.matches?.("input")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "n" && !next.hidden) next.click();
  if (event.key === "t") toTop();
});

let resting;
addEventListener("scroll", () => {
  clearTimeout(resting);
  resting = setTimeout(keepPlace, 100);
});
addEventListener("click", keepPlace, true);
addEventListener("toggle", () => (fitLabels(), keepPlace()), true);
addEventListener("resize", fitLabels);
addEventListener("focusin", describe);
addEventListener("mouseover", describe);
addEventListener("hashchange", show);

history.scrollRestoration = "manual";
theme();
show();
