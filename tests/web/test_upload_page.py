"""Tests of the upload page in Chromium and Firefox, at a desktop's and a phone's size."""

import json
import secrets

import pytest
from selenium.webdriver import Keys

from tests.documents.builders import make_pdf, wrap_into_pages
from tests.export.builders import SCRIPT_INJECTION
from tests.support.cluster import suspend_processes
from tests.support.corpora import ROOT
from tests.support.judgments import TEXT
from tests.support.services import wait_until
from tests.web.servers import run_curl, start_http_service

TOKEN = secrets.token_hex(16)
DROP_FILE = """(() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([arguments[1]], arguments[0]));
    document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));
})()"""
desktop_only = pytest.mark.parametrize("browser", ["desktop"], indirect=True)


@pytest.fixture(scope="module")
def protected_service():
    model = ROOT / "tests/fixtures/bundles/format1"
    with start_http_service("--model", model, env={"PESHKAR_TOKENS": TOKEN}) as service:
        yield service


def read_download(browser, name):
    path = browser.download_directory / name
    content = wait_until(lambda: path.exists() and path.read_text("utf-8"))
    path.unlink()
    return content


def test_uploaded_files_are_read_downloaded_or_refused(browser, http_service, tmp_path):
    (pdf := tmp_path / "appeal.pdf").write_bytes(make_pdf(wrap_into_pages(TEXT)))
    (damaged := tmp_path / "damaged.pdf").write_bytes(pdf.read_bytes()[:200])
    browser.driver.get(http_service.url)
    browser.find_element("#files").send_keys(f"{pdf}\n{damaged}")
    assert browser.wait_for_texts(".failed .failure b") == [
        "This file is damaged or incomplete. Download it again."
    ]
    assert browser.wait_for_texts(".done .name") == ["Harbhajan Lal Tandel v. State of Haryana"]
    assert "Ruling9. The appeal is allowed." in browser.get_texts(".sentences li")
    assert browser.find_accessibility_violations() == []
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")

    browser.click(".done [data-download=json]")
    expected = run_curl(http_service, "-F", f"file=@{pdf}").body
    assert read_download(browser, "appeal.json") == expected
    browser.click(".done [data-action=open]")
    browser.click("#viewer [data-download=csv]")
    assert read_download(browser, "appeal.csv").startswith('"id","kind"')

    browser.driver.switch_to.frame(browser.find_element("iframe"))
    browser.wait_for_texts(".scripted .outcome a")
    browser.click(".outcome a")
    (sentence,) = [
        sentence
        for sentence in json.loads(expected)["sentences"]
        if sentence["start"] == json.loads(expected)["record"]["outcome"]["start"]
    ]
    assert browser.get_texts(".position") == [f"Ruling · ¶ 9 · PDF p. {sentence['page']}"]
    browser.click("[data-action=cite]")
    assert browser.get_texts("#notice")[0].startswith("Copied with citation: Harbhajan")
    browser.driver.switch_to.default_content()
    browser.click("#viewer [data-action=close]")
    assert browser.is_in_view("[data-action=open]:focus")

    urls = browser.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(url.removeprefix("blob:").startswith(http_service.url) for url in urls)
    assert browser.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [
        *(0, 0, "")
    ]


@desktop_only
def test_dropped_file_shows_progress_and_stays_text(browser, http_service):
    name = "<img src=x onerror=window.broken=1>.txt"
    browser.driver.get(http_service.url)
    with suspend_processes(*http_service.get_workers()):
        browser.evaluate(DROP_FILE, name, f"The petitioner typed {SCRIPT_INJECTION} in the form.")
        wait_until(lambda: browser.get_texts(".status") == ["Reading the sentences…"])
        assert browser.get_texts("progress")
    assert browser.wait_for_texts(".done .name") == [name]
    assert SCRIPT_INJECTION in " ".join(browser.get_texts(".sentences li > :last-child"))
    assert browser.evaluate("window.broken ?? document.querySelector('img')") is None


@desktop_only
def test_keyboard_pastes_text_enters_token_and_opens_page(browser, protected_service):
    browser.driver.get(protected_service.url)
    browser.wait_for_texts("#token-form")
    browser.press_keys(*[Keys.TAB] * 4, "The appeal is allowed.", Keys.TAB, Keys.ENTER)
    assert "access token is missing" in browser.wait_for_texts(".failed .failure b")[0]
    browser.find_element("#token").send_keys(TOKEN, Keys.ENTER)
    browser.wait_for_texts(".done")
    browser.press_keys(*[Keys.TAB] * 3, Keys.ENTER)
    assert browser.get_texts("#viewer-name") == ["Pasted text"]
    browser.evaluate("history.back()")
    wait_until(lambda: not browser.get_texts("#viewer"))
    assert browser.get_texts(".done .name") == ["Pasted text"]
