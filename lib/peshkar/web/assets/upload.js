// Connect the page's controls to the queue of jobs and to the viewer.

const MAX_RUNNING_JOBS = 2;
const jobs = new Set();
const getElement = (id) => document.getElementById(id);
const viewer = getElement("viewer");
let viewedJob = null;

function addJobs(sources) {
  const newJobs = sources.map((source) => new Job(source));
  newJobs.forEach((job) => jobs.add(job));
  getElement("jobs").prepend(...newJobs.map((job) => job.element));
  updateJobs();
  newJobs[0]?.element.scrollIntoView({ block: "center" });
}

function updateJobs() {
  getElement("results").hidden = !jobs.size;
  const findJobs = (state) => [...jobs].filter((job) => job.state === state);
  for (const job of findJobs("waiting").slice(0, MAX_RUNNING_JOBS - findJobs("running").length)) {
    job.run().then(() => {
      if (job.state === "failed" && job.failure.cause === "unauthenticated") getElement("token-form").hidden = false;
      updateJobs();
    });
  }
}

function retryJob(job) {
  job.setState("waiting", "Waiting…");
  updateJobs();
}

function removeJob(job) {
  jobs.delete(job);
  job.dispose();
  getElement("files").focus({ preventScroll: true });
  updateJobs();
}

// The frame has an opaque origin, so a judgment's page has no access to the token.
function openViewer(job) {
  viewedJob = job;
  const frame = Object.assign(document.createElement("iframe"), { title: job.name, sandbox: "allow-scripts allow-modals" });
  frame.src = job.urls.html;
  frame.onload = () => frame.focus();
  getElement("viewer-name").textContent = job.name;
  viewer.append(frame);
  viewer.showModal();
  // The browser's Back button then closes the viewer, instead of discarding all results.
  if (!history.state?.isViewer) history.pushState({ isViewer: true }, "");
}

const ACTIONS = { open: openViewer, retry: retryJob, remove: removeJob, close: () => viewer.close() };

document.addEventListener("click", ({ target }) => {
  const { action, download } = target.closest("button")?.dataset ?? {};
  const job = [...jobs].find(({ element }) => element.contains(target)) ?? viewedJob;
  if (action) ACTIONS[action](job);
  if (download) job.downloadOutput(download);
});
viewer.addEventListener("close", () => viewer.querySelectorAll("iframe").forEach((frame) => frame.remove()));
addEventListener("popstate", () => viewer.close());

getElement("files").addEventListener("change", ({ target }) => {
  addJobs([...target.files]);
  target.value = "";
});
getElement("text-form").addEventListener("submit", (event) => {
  event.preventDefault();
  addJobs([getElement("text").value]);
  event.target.reset();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") addJobs([...event.dataTransfer.files]);
  });
}

getElement("token-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  api.token = getElement("token").value.replace(/[^!-~]/g, "");
  const isAccepted = await loadServerInfo();
  getElement("token-status").textContent = isAccepted ? "" : "The server did not accept this token.";
  if (!isAccepted) return;
  event.target.hidden = true;
  getElement("files").focus();
  [...jobs].filter((job) => job.state === "failed" && job.failure.cause === "unauthenticated").forEach(retryJob);
});
loadServerInfo().then((isAccepted) => (getElement("token-form").hidden = isAccepted));
