// One judgment in the list: its progress, its sentences as they arrive, and its results.

const MAX_DISPLAYED_SENTENCES = 100;
const MEDIA_TYPES = { html: "text/html", json: "application/json", csv: "text/csv" };
const ROLE_NAMES = JSON.parse(document.body.dataset.roleNames);

class Job {
  constructor(source) {
    this.source = source;
    this.name = source.name ?? "Pasted text";
    this.urls = {};
    this.controller = new AbortController();
    this.element = document.getElementById("job").content.firstElementChild.cloneNode(true);
    this.find(".name").textContent = this.name;
    this.setState("waiting", "Waiting…");
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  setState(state, status, fraction = null) {
    this.state = state;
    this.element.className = `job ${state}`;
    this.find('[data-action="remove"]').textContent = ["done", "failed"].includes(state) ? "Remove" : "Cancel";
    // Assigning the same text again would make a screen reader repeat it.
    if (this.find(".status").textContent !== status) this.find(".status").textContent = status;
    if (fraction === null) this.find("progress").removeAttribute("value");
    else this.find("progress").value = fraction;
  }

  async run() {
    this.setState("running", "Uploading…", 0);
    try {
      await streamAnnotation(this.source, {
        onUpload: (fraction) => (fraction < 1 ? this.setState("running", "Uploading…", fraction) : this.setState("running", "Extracting the text…")),
        onEvents: (events) => this.handleEvents(events),
        signal: this.controller.signal,
      });
    } catch (error) {
      this.failure = error;
      this.setState("failed", "Not read");
      this.find(".failure b").textContent = error.message;
      this.find(".failure span").textContent = error.detail ?? "";
    }
  }

  handleEvents(events) {
    for (const event of events.filter(({ event }) => event === "start")) {
      [this.characterCount, this.sentenceCount] = [event.characters, 0];
      this.find(".sentences").replaceChildren();
      this.setState("running", "Reading the sentences…", 0);
    }
    this.addSentences(events.filter(({ event }) => event === "sentence"));
    for (const { format, content } of events.filter(({ event }) => event === "output")) {
      this.urls[format] = URL.createObjectURL(new Blob([content], { type: `${MEDIA_TYPES[format]};charset=utf-8` }));
    }
    if (events.at(-1).event === "end") this.showResult(events.at(-1).record);
  }

  addSentences(sentences) {
    if (!sentences.length) return;
    this.sentenceCount += sentences.length;
    const list = this.find(".sentences");
    list.append(...sentences.slice(-MAX_DISPLAYED_SENTENCES).map(createSentenceItem));
    while (list.childElementCount > MAX_DISPLAYED_SENTENCES) list.firstElementChild.remove();
    list.scrollTop = list.scrollHeight;
    this.find("progress").value = sentences.at(-1).end / this.characterCount;
  }

  showResult({ case: { petitioners, respondents }, outcome }) {
    const caseName = petitioners.length && respondents.length && `${petitioners[0].value} v. ${respondents[0].value}`;
    const count = `${this.sentenceCount.toLocaleString("en")} ${this.sentenceCount === 1 ? "sentence" : "sentences"}`;
    this.find(".name").textContent = caseName || this.name;
    this.setState("done", [caseName && this.name, count, `outcome: ${outcome.label}`].filter(Boolean).join(" · "), 1);
  }

  downloadOutput(format) {
    const download = `${this.name.replace(/\.[^.]+$/, "")}.${format}`;
    Object.assign(document.createElement("a"), { href: this.urls[format], download }).click();
  }

  dispose() {
    this.controller.abort();
    Object.values(this.urls).forEach((url) => URL.revokeObjectURL(url));
    this.element.remove();
  }
}

function createSentenceItem({ role, text }) {
  const item = Object.assign(document.createElement("li"), { className: role });
  item.append(
    Object.assign(document.createElement("span"), { className: "role", textContent: ROLE_NAMES[role] }),
    Object.assign(document.createElement("span"), { textContent: text.replace(/\s+/g, " ") }),
  );
  return item;
}
