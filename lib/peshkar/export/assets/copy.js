// Copy the court's words without labels and page boilerplate, optionally with a citation.

const NOTICE_MILLISECONDS = 5000;
const notice = document.getElementById("notice");
let noticeTimer;
let includesCitation = false;

// Return the selected text of each displayed sentence. Firefox splits a selection into ranges.
function getSelectedTexts() {
  const selection = getSelection();
  const texts = new Map();
  for (let index = 0; index < selection.rangeCount; index++) {
    for (const [node, text] of generateTextNodes(selection.getRangeAt(index))) {
      const sentence = node.parentElement.closest(".block:not([hidden]) .words span[id]");
      if (!sentence) continue;
      // Boilerplate with whitespace separates two words. A footnote marker does not.
      const words = node.parentElement.closest("small") ? text.replace(/\S/g, "") : text;
      texts.set(sentence, (texts.get(sentence) ?? "") + words);
    }
  }
  return new Map([...texts].map(([sentence, text]) => [sentence, text.replace(/\s+/g, " ").trim()]).filter(([, text]) => text));
}

function* generateTextNodes(range) {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  walker.currentNode = range.startContainer;
  for (let node = walker.currentNode; node && range.comparePoint(node, 0) <= 0; node = walker.nextNode()) {
    if (node.nodeType !== Node.TEXT_NODE || !range.intersectsNode(node)) continue;
    const start = node === range.startContainer ? range.startOffset : 0;
    yield [node, node.data.slice(start, node === range.endContainer ? range.endOffset : undefined)];
  }
}

// Join `sentences` of one judgment. "[…]" stands for text that is hidden between two of them.
function joinSentences(sentences, texts) {
  const indices = new Map(sentencesByArticle.get(sentences[0].closest("article")).map((sentence, index) => [sentence, index]));
  const getSeparator = (previous, sentence) => {
    if (!previous) return "";
    if (indices.get(sentence) > indices.get(previous) + 1) return "\n\n[…]\n\n";
    return sentence.parentElement === previous.parentElement || sentence.closest(".continuation") ? " " : "\n\n";
  };
  return sentences.map((sentence, index) => getSeparator(sentences[index - 1], sentence) + texts.get(sentence)).join("");
}

function formatCitation(sentences) {
  const opinions = new Set(sentences.map((sentence) => sentence.closest(".block").dataset.opinion).filter(Boolean));
  const quotedCount = sentences.filter((sentence) => sentence.closest(".quoted")).length;
  const notes = [...opinions].map((opinion) => opinion[0].toLowerCase() + opinion.slice(1));
  if (quotedCount) notes.push(quotedCount === sentences.length ? "quoted by the court" : "includes a quotation");
  const parts = [sentences[0].closest("article").dataset.reference, ...getLocationParts(sentences, ["para", "paras"])];
  return parts.join(", ") + (notes.length ? ` (${notes.join("; ")})` : "");
}

function handleCopy(event) {
  const texts = getSelectedTexts();
  if (!texts.size) return;
  const groups = [...Map.groupBy(texts.keys(), (sentence) => sentence.closest("article")).values()];
  const passages = groups.map((sentences) => {
    const words = joinSentences(sentences, texts);
    return includesCitation ? `“${words}”\n${formatCitation(sentences)}` : words;
  });
  event.clipboardData.setData("text/plain", passages.join("\n\n"));
  event.preventDefault();
  if (includesCitation) showNotice(`Copied with citation: ${groups.map(formatCitation).join("; ")}`);
}

function copyWithCitation(article) {
  const selection = getSelection();
  if (!getSelectedTexts().size) {
    const sentence = getCurrentSentence(article);
    if (!sentence || sentence.closest(".block").hidden) return showNotice("Select the words to copy first.");
    selectSentence(sentence);
    selection.selectAllChildren(sentence);
  }
  // Unlike navigator.clipboard, this also works on a page that is served without TLS.
  includesCitation = true;
  if (!document.execCommand("copy")) showNotice("The browser did not allow copying.");
  includesCitation = false;
}

function showNotice(message) {
  notice.textContent = message;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), NOTICE_MILLISECONDS);
}
