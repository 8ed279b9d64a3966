// Calls to the HTTP API. URLs are relative, so that a proxy can serve this page under a path.

const ANNOTATE_URL = "v1/annotate?stream=true&format=html&format=json&format=csv";
const api = { token: "", maxUploadBytes: Infinity };

const getAuthorizationHeaders = () => (api.token ? { Authorization: `Bearer ${api.token}` } : {});

// Load the server's limits, and return false if it rejects the token.
async function loadServerInfo() {
  const response = await fetch("v1/info", { headers: getAuthorizationHeaders() });
  if (response.ok) api.maxUploadBytes = (await response.json()).limits.upload_bytes;
  return response.status !== 401;
}

// Send a File or a string, and pass each batch of events to `onEvents`. Reject with a Failure.
// Unlike fetch, XMLHttpRequest reports the progress of an upload.
async function streamAnnotation(source, { onUpload, onEvents, signal }) {
  if (source.size > api.maxUploadBytes) {
    const detail = `It has ${source.size.toLocaleString("en")} bytes, and the limit is ${api.maxUploadBytes.toLocaleString("en")}.`;
    throw new Failure({ cause: "too_large", detail });
  }
  const request = new XMLHttpRequest();
  let parsedLength = 0;
  let lastEvent = null;
  const readEvents = () => {
    const end = request.responseText.lastIndexOf("\n") + 1;
    if (request.status !== 200 || end <= parsedLength) return;
    const events = request.responseText.slice(parsedLength, end - 1).split("\n").map((line) => JSON.parse(line));
    [parsedLength, lastEvent] = [end, events.at(-1)];
    onEvents(events);
  };
  request.onprogress = readEvents;
  request.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
  signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    sendSource(request, source);
  });
  readEvents();
  if (lastEvent?.event !== "end") throw new Failure(lastEvent?.event === "error" ? lastEvent : getProblem(request));
}

function sendSource(request, source) {
  request.open("POST", ANNOTATE_URL);
  for (const header of Object.entries(getAuthorizationHeaders())) request.setRequestHeader(...header);
  if (source instanceof File) {
    const form = new FormData();
    form.append("file", source);
    request.send(form);
  } else {
    request.setRequestHeader("Content-Type", "application/json");
    request.send(JSON.stringify({ text: source.toWellFormed() }));
  }
}

// A response that is not a problem document comes from a proxy or from a broken connection.
function getProblem(request) {
  if (request.getResponseHeader("Content-Type") === "application/problem+json") return JSON.parse(request.responseText);
  if (request.status < 400) return { cause: "network" };
  return { cause: request.status === 413 ? "too_large" : "unavailable", detail: `HTTP status ${request.status}` };
}
