"use strict";

// The reading position: which sentence is current, and how to keep it in view.

const READING_LINE_FRACTION = 0.3;
const articles = [...document.querySelectorAll("article")];
const sentencesByArticle = new Map(articles.map((article) => [article, [...article.querySelectorAll(".words span[id]")]]));
const gapsByBlock = new WeakMap();
let selectedSentence = null;

const getOffset = (sentence) => Number(sentence.id.split("-")[1]);
const getTop = (element) => element.getBoundingClientRect().top;
const getToolbarHeight = (element) => element.closest("article").querySelector(".toolbar").offsetHeight;
const getReadingLine = () => innerHeight * READING_LINE_FRACTION;

// Return the first item for which `predicate` is true, or else the last item.
function findFirst(items, predicate) {
  let [low, high] = [0, items.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(items[middle])) high = middle;
    else low = middle + 1;
  }
  return items[low];
}

// Return `element`, or the marker that replaces it if a filter hides it.
function getDisplayedElement(element) {
  return gapsByBlock.get(element.closest(".block[hidden]")) ?? element;
}

function isInView(element) {
  const { top, bottom } = getDisplayedElement(element).getBoundingClientRect();
  return bottom > getToolbarHeight(element) && top < innerHeight;
}

function findAtReadingLine(elements) {
  return findFirst(elements, (element) => getDisplayedElement(element).getBoundingClientRect().bottom > getReadingLine());
}

function getCurrentSentence(article) {
  const isSelectionCurrent = article.contains(selectedSentence) && isInView(selectedSentence);
  return isSelectionCurrent ? selectedSentence : findAtReadingLine(sentencesByArticle.get(article));
}

function selectSentence(sentence) {
  document.querySelectorAll(".selected").forEach((element) => element.classList.remove("selected"));
  selectedSentence = sentence;
  if (sentence) getDisplayedElement(sentence).classList.add("selected");
}

// An anchor is an element's id and its distance from the top of the viewport.
function getAnchor(article) {
  const sentence = getCurrentSentence(article);
  const isReading = sentence && (sentence === selectedSentence || getTop(article.querySelector(".text")) < getReadingLine());
  const element = isReading ? sentence : article;
  return { id: element.id, top: getTop(getDisplayedElement(element)) };
}

function restoreAnchor({ id, top }) {
  const element = document.getElementById(id);
  if (!element) return;
  const displayed = getDisplayedElement(element);
  const minTop = displayed === element ? -Infinity : getToolbarHeight(element) + 8;
  scrollBy(0, getTop(displayed) - Math.max(top, minTop));
}

// Return the parts of a location for consecutive `sentences`, such as ["¶ 3–4", "PDF p. 2"].
function getLocationParts(sentences, paragraphPrefixes = ["¶", "¶"]) {
  const { pagePrefix } = sentences[0].closest("article").dataset;
  const formatRange = (key, [singular, plural]) => {
    const values = sentences.map((sentence) => sentence.closest(".row").dataset[key]).filter(Boolean);
    if (!values.length) return [];
    return values[0] === values.at(-1) ? `${singular} ${values[0]}` : `${plural} ${values[0]}–${values.at(-1)}`;
  };
  return [formatRange("paragraph", paragraphPrefixes), formatRange("page", [pagePrefix, pagePrefix.replace("p.", "pp.")])].flat();
}

const getRoleName = (element) => element.closest(".block").querySelector(".role").textContent;

function updateToolbar(article) {
  const sentence = getCurrentSentence(article);
  if (!sentence) return;
  const block = sentence.closest(".block");
  const parts = [getRoleName(block), ...getLocationParts([sentence]), sentence.closest(".quoted") && "quoted", block.dataset.opinion];
  article.querySelector(".position").textContent = block.hidden ? "Hidden by the filter" : parts.filter(Boolean).join(" · ");
  const percent = (100 * getOffset(sentence)) / article.querySelector(".text").dataset.length;
  article.querySelector(".map")?.style.setProperty("--position", `${percent}%`);
}
