// Step through the mentions of a fact, or through the passages of a role.

const stepper = document.getElementById("stepper");
const lastIndices = new WeakMap();
// `targets` are [start, end] offsets, and `anchor` is where the reader was before the first one.
let tour = null;

function startTour(link, fraction) {
  const article = link.closest("article");
  const targets = link.dataset.spans?.split(" ").map((span) => span.split("-").map(Number))
    ?? [...article.querySelectorAll(`.block.${link.dataset.role}`)].map((block) => [getOffset(block.querySelector("span[id]"))]);
  tour = { link, article, targets, anchor: getAnchor(article) };
  const isMapClick = link.dataset.role && fraction !== null;
  setFilterPanel(article, false);
  showTarget(isMapClick ? findNearestTarget(fraction) : (lastIndices.get(link) ?? -1) + 1);
  stepper.querySelector(`[data-action="${targets.length > 1 ? "next" : "back"}"]`).focus({ preventScroll: true });
}

// `fraction` is a position in the text, from 0 to 1. Return the index of the role's nearest block.
function findNearestTarget(fraction) {
  const offset = fraction * tour.article.querySelector(".text").dataset.length;
  const distances = tour.targets.map(([start]) => Math.abs(start - offset));
  return distances.reduce((best, distance, index) => (distance < distances[best] ? index : best), 0);
}

function showTarget(requestedIndex) {
  const { link, article, targets } = tour;
  const index = (tour.index = (requestedIndex + targets.length) % targets.length);
  lastIndices.set(link, index);
  const [start, end] = targets[index];
  const sentence = findFirst(sentencesByArticle.get(article).toReversed(), (candidate) => getOffset(candidate) <= start);
  const range = createRange(article, sentence, start, end);
  const hiddenBlocks = [...article.querySelectorAll(".block[hidden]")].filter((block) => range.intersectsNode(block));
  if (hiddenBlocks.length) revealBlocks(hiddenBlocks);
  selectSentence(sentence);
  CSS.highlights.set("evidence", new Highlight(range));
  scrollBy(0, range.getBoundingClientRect().top - getReadingLine());

  stepper.hidden = false;
  stepper.querySelector(".name").textContent = link.dataset.name ?? link.textContent;
  stepper.querySelector(".count").textContent = `${index + 1} of ${targets.length}`;
  stepper.querySelector(".location").textContent = getLocationParts([sentence]).join(" · ");
  for (const button of stepper.querySelectorAll('[data-action="next"], [data-action="previous"]')) button.hidden = targets.length === 1;
}

// An offset without an anchor element is replaced by the corresponding end of `sentence`.
function createRange(article, sentence, start, end) {
  const [startAnchor, endAnchor] = [[sentence, start], [article, end]].map(([parent, offset]) => parent.querySelector(`[data-at="${offset}"]`));
  const range = new Range();
  range.selectNodeContents(sentence);
  if (startAnchor) range.setStartAfter(startAnchor);
  if (endAnchor) range.setEndBefore(endAnchor);
  return range;
}

function endTour({ returnsToLink }) {
  const { link, anchor } = tour;
  tour = null;
  stepper.hidden = true;
  CSS.highlights.clear();
  if (returnsToLink) restoreAnchor(anchor);
  if (returnsToLink) link.focus({ preventScroll: true });
  else if (selectedSentence) focusElement(selectedSentence);
}
