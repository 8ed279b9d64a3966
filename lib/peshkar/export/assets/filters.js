// Hide roles and entity labels, and mark each run of hidden text.

const getRoleCheckboxes = (article) => [...article.querySelectorAll(".map input")];

function applyFilters(article) {
  const unchecked = new Set([...article.querySelectorAll("input:not(:checked)")].map((checkbox) => checkbox.value));
  for (const block of article.querySelectorAll(".block")) block.hidden = unchecked.has(block.classList[1]);
  for (const mark of article.querySelectorAll("mark")) mark.classList.toggle("off", unchecked.has(mark.classList[0]));
  article.querySelector('[data-action="reasoning"]')?.setAttribute("aria-pressed", isReasoningOnly(article));
  markGaps(article);
}

function isReasoningOnly(article) {
  const checkboxes = getRoleCheckboxes(article);
  return checkboxes.some(({ checked }) => !checked) && checkboxes.every(({ checked, dataset }) => checked === "reasoning" in dataset);
}

function markGaps(article) {
  article.querySelectorAll(".gap").forEach((gap) => gap.remove());
  const runs = [];
  for (const block of article.querySelectorAll(".block[hidden]")) {
    if (!block.previousElementSibling.hidden) runs.push([]);
    runs.at(-1).push(block);
  }
  for (const blocks of runs) {
    const gap = createGap(blocks);
    blocks[0].before(gap);
    blocks.forEach((block) => gapsByBlock.set(block, gap));
  }
  selectSentence(selectedSentence);
}

function createGap(blocks) {
  const sentences = blocks.flatMap((block) => [...block.querySelectorAll("span[id]")]);
  const roleNames = [...new Set(blocks.map(getRoleName))];
  const roles = roleNames.length > 3 ? `${roleNames.length} roles` : roleNames.join(", ");
  const count = `${sentences.length} ${sentences.length === 1 ? "sentence" : "sentences"} hidden`;
  const button = Object.assign(document.createElement("button"), { textContent: "Show" });
  button.dataset.action = "reveal";
  const gap = Object.assign(document.createElement("p"), { className: "gap" });
  gap.append([count, roles, ...getLocationParts(sentences)].join(" · "), button);
  return gap;
}

// Set each of `checkboxes` to `getValue(checkbox)`, and keep the current sentence in view.
function changeFilters(article, checkboxes = [], getValue = null) {
  const anchor = getAnchor(article);
  const reader = article.querySelector(".reader");
  const maxReaderTop = Math.max(getTop(reader), 0);
  if (anchor.id !== article.id) selectSentence(document.getElementById(anchor.id));
  for (const checkbox of checkboxes) checkbox.checked = getValue(checkbox);
  applyFilters(article);
  restoreAnchor(anchor);
  // If little text remains above the anchor, this keeps the controls under the pointer.
  scrollBy(0, Math.max(getTop(reader) - maxReaderTop, 0));
}

function toggleReasoning(article) {
  const showsAll = isReasoningOnly(article);
  changeFilters(article, getRoleCheckboxes(article), ({ dataset }) => showsAll || "reasoning" in dataset);
}

// Show `blocks` until the filters change again.
function revealBlocks(blocks) {
  blocks.forEach((block) => (block.hidden = false));
  markGaps(blocks[0].closest("article"));
}

function revealGap(gap) {
  const blocks = [...gap.parentElement.querySelectorAll(".block[hidden]")].filter((block) => gapsByBlock.get(block) === gap);
  const top = getTop(gap);
  revealBlocks(blocks);
  scrollBy(0, getTop(blocks[0]) - top);
  focusElement(blocks[0]);
}

function focusElement(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// On a narrow screen the filters are a panel that covers the lower part of the text.
function setFilterPanel(article, isOpen) {
  const button = article.querySelector('.toolbar [data-action="filters"]');
  const panel = article.querySelector(".filters");
  const hadFocus = panel.classList.contains("open") && panel.contains(document.activeElement);
  panel.classList.toggle("open", isOpen);
  button.setAttribute("aria-expanded", isOpen);
  if (isOpen) panel.querySelector("button").focus({ preventScroll: true });
  else if (hadFocus) button.focus({ preventScroll: true });
}
