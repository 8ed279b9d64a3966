// Connect events to actions, and keep the reader's state in the browser's history entry.

const SAVE_DELAY_MILLISECONDS = 250;
const contents = document.getElementById("contents");
const isTopLevel = window === window.top;
let saveTimer;
let lastLayout = { width: innerWidth, anchor: null };

const ACTIONS = {
  all: (article, button) => changeFilters(article, button.closest("fieldset").querySelectorAll("input"), () => true),
  none: (article, button) => changeFilters(article, button.closest("fieldset").querySelectorAll("input"), () => false),
  reasoning: toggleReasoning,
  reveal: (_, button) => revealGap(button.parentElement),
  filters: (article) => setFilterPanel(article, !article.querySelector(".filters.open")),
  cite: copyWithCitation,
  print: () => print(),
  next: () => showTarget(tour.index + 1),
  previous: () => showTarget(tour.index - 1),
  back: () => endTour({ returnsToLink: true }),
  close: () => endTour({ returnsToLink: false }),
};
const KEY_ACTIONS = { n: "next", ArrowRight: "next", p: "previous", ArrowLeft: "previous", b: "back", Escape: "close" };

function getCurrentAnchor() {
  return getAnchor(findAtReadingLine(articles));
}

function saveState() {
  clearTimeout(saveTimer);
  const unchecked = articles.map((article) => [...article.querySelectorAll("input:not(:checked)")].map(({ value }) => value));
  const isSelectionShown = selectedSentence && !selectedSentence.closest(".block").hidden;
  history.replaceState({ anchor: getCurrentAnchor(), unchecked, selectedId: selectedSentence?.id, isSelectionShown }, "");
}

function restoreState({ anchor, unchecked, selectedId, isSelectionShown }) {
  for (const [index, article] of articles.entries()) {
    article.querySelectorAll("input").forEach((checkbox) => (checkbox.checked = !unchecked[index]?.includes(checkbox.value)));
    applyFilters(article);
  }
  selectSentence(document.getElementById(selectedId));
  if (isSelectionShown && selectedSentence) revealBlocks([selectedSentence.closest(".block")]);
  restoreAnchor(anchor);
}

function updatePosition() {
  if (!articles.length) return;
  const article = findAtReadingLine(articles);
  for (const index of [0, 1].map((step) => articles.indexOf(article) + step)) {
    if (articles[index]) updateToolbar(articles[index]);
  }
  const panelArticle = document.querySelector(".filters.open")?.closest("article");
  if (panelArticle && !isInView(panelArticle.querySelector(".text"))) setFilterPanel(panelArticle, false);
  if (innerWidth === lastLayout.width) lastLayout.anchor = getAnchor(article);
  clearTimeout(saveTimer);
  saveTimer = setTimeout(saveState, SAVE_DELAY_MILLISECONDS);
}

function followLink(link, event) {
  event.preventDefault();
  saveState();
  if (isTopLevel) history.pushState(null, "", link.hash);
  if (link.dataset.spans || link.dataset.role) {
    const { left, width } = link.getBoundingClientRect();
    return startTour(link, event.detail ? (event.clientX - left) / width : null);
  }
  const target = document.getElementById(link.hash.slice(1));
  if (tour) endTour({ returnsToLink: false });
  target.scrollIntoView();
  focusElement(target);
}

function showLinkedSentence() {
  const sentence = document.getElementById(location.hash.slice(1))?.closest(".words span[id]");
  if (!sentence) return;
  selectSentence(sentence);
  revealBlocks([sentence.closest(".block")]);
  restoreAnchor({ id: sentence.id, top: getReadingLine() });
}

function restoreHistoryEntry() {
  if (tour) endTour({ returnsToLink: false });
  if (history.state) restoreState(history.state);
  else showLinkedSentence();
  updatePosition();
}

document.addEventListener("click", (event) => {
  const [button, link, sentence] = ["[data-action]", "a", ".words span[id]"].map((selector) => event.target.closest(selector));
  if (button) ACTIONS[button.dataset.action](button.closest("article"), button);
  else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) followLink(link, event);
  else if (sentence) selectSentence(sentence);
  updatePosition();
});
// Pressing the button would otherwise clear the selection that it copies.
document.addEventListener("mousedown", (event) => event.target.closest('[data-action="cite"]') && event.preventDefault());
for (const article of articles) {
  article.addEventListener("change", () => {
    changeFilters(article);
    updatePosition();
  });
}
document.addEventListener("keydown", (event) => {
  const panel = document.querySelector(".filters.open");
  if (panel && event.key === "Escape") return setFilterPanel(panel.closest("article"), false);
  const action = KEY_ACTIONS[event.key];
  if (!tour || !action || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  ACTIONS[action]();
  updatePosition();
});
// In a frame, the browser's shortcut would print the outer page, with only one screen of this one.
document.addEventListener("keydown", (event) => {
  if (isTopLevel || event.key !== "p" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  print();
});
document.addEventListener("copy", handleCopy);
addEventListener("scroll", updatePosition, { passive: true });
addEventListener("resize", () => {
  if (innerWidth !== lastLayout.width && lastLayout.anchor) restoreAnchor(lastLayout.anchor);
  lastLayout.width = innerWidth;
});
addEventListener("popstate", restoreHistoryEntry);
addEventListener("beforeunload", () => articles.length && saveState());
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((details) => (details.open = true)));

document.documentElement.classList.add("scripted");
history.scrollRestoration = "manual";
if (contents) {
  document.body.prepend(contents);
  document.title = `${articles.length} judgments`;
  for (const [index, article] of articles.entries()) {
    article.querySelectorAll(".title, .panel-head b").forEach((title) => title.prepend(`${index + 1} of ${articles.length}: `));
    for (const parent of article.querySelectorAll(".skip, .filters")) {
      parent.append(Object.assign(document.createElement("a"), { href: "#contents", textContent: "All judgments" }));
    }
  }
}
restoreHistoryEntry();
// A browser scrolls to the fragment of the URL after this script has run.
const initialState = history.state;
addEventListener("load", () => initialState && restoreAnchor(initialState.anchor));
