"use strict";

// What each cause of failure means for the person who sent the file.
const FAILURE_MESSAGES = {
  empty: "There is no text in this.",
  unknown_format: "This kind of file cannot be read. Save it as a PDF, a Word document (.docx) or text.",
  damaged: "This file is damaged or incomplete. Download it again.",
  encrypted: "This file is protected by a password. Save a copy without one.",
  needs_ocr: "This is a scan, and the server cannot read scans. Ask its administrator to install Tesseract.",
  broken_text: "The text in this file does not form words. It may be a poor scan, or use an unusual font.",
  not_english: "This judgment is not in English, and only English can be read.",
  too_large: "This is too large to read.",
  crashed: "This file could not be read, because it made the reader fail.",
  timeout: "This file took too long to read.",
  slow_client: "The upload was too slow, or it stopped. Check your connection.",
  unauthenticated: "The access token is missing or wrong. Enter it at the top of this page.",
  busy: "The server is busy. Try again in a moment.",
  unavailable: "The service is not available just now. Try again in a moment.",
  unknown_host: "The server does not accept the address that you opened.",
  forbidden_origin: "The server does not accept requests from the address that you opened.",
  network: "The connection to the server failed, or the file could not be opened on this device.",
  internal: "The server failed on this judgment.",
};

class Failure extends Error {
  constructor({ cause, detail = "" }) {
    super(FAILURE_MESSAGES[cause] ?? "The server could not read this.", { cause });
    this.detail = detail;
  }
}
