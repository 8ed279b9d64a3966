"""Drive Chromium and Firefox through WebDriver, at a desktop's or a phone's size."""

import base64
import os
import shutil
from contextlib import contextmanager
from importlib.resources import files

import pypdfium2
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.support.services import wait_until

VIEWPORTS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 700}}
CHROMIUM_FLAGS = "--headless", "--no-sandbox", "--disable-gpu", "--disable-component-update"
AXE_SCRIPT = files("axe_selenium_python") / "node_modules" / "axe-core" / "axe.min.js"


def find_program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return path


@contextmanager
def start_browser(name, download_directory):
    """Yield a `Browser`. Both programs are named, so Selenium downloads and reports nothing."""
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = find_program("chromium", "chromium-browser")
        options.arguments.extend(CHROMIUM_FLAGS)
        preferences = {"download.default_directory": str(download_directory)}
        options.add_experimental_option("prefs", preferences)
        service = webdriver.ChromeService(find_program("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = find_program("firefox-esr", "firefox")
        options.add_argument("--headless")
        options.set_preference("browser.download.alwaysOpenPanel", False)
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(download_directory))
        service = webdriver.FirefoxService(find_program("geckodriver"))
    options.enable_bidi = True
    driver_class = webdriver.Chrome if name == "chromium" else webdriver.Firefox
    with driver_class(options=options, service=service) as driver:
        driver.set_script_timeout(120)
        yield Browser(driver, download_directory)


class Browser:
    """Elements are named by CSS selectors. `errors` has the pages' uncaught exceptions."""

    def __init__(self, driver, download_directory):
        self.driver, self.download_directory, self.errors = driver, download_directory, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def resize_viewport(self, size):
        self.is_phone = size == "phone"
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport=VIEWPORTS[size])

    def evaluate(self, expression, *arguments):
        """Return the value of a JavaScript expression, and await it if it is a promise."""
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait_for_frame(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def find_element(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def get_texts(self, selector):
        """Return the text of each matching element that is displayed."""
        script = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        texts = self.evaluate(script + ".map(e => e.textContent)", selector)
        return [" ".join(text.split()) for text in texts]

    def wait_for_texts(self, selector):
        return wait_until(lambda: self.get_texts(selector))

    def get_top(self, selector):
        return self.evaluate(
            "arguments[0].getBoundingClientRect().top", self.find_element(selector)
        )

    def is_in_view(self, selector):
        """Return whether the element's first line is on the screen, and nothing covers it."""
        return self.evaluate(
            """(e => { const box = e.getClientRects()[0];
                return !!box && e.contains(document.elementFromPoint(box.x + 3, box.y + 8));
            })(arguments[0])""",
            self.find_element(selector),
        )

    def scroll_to(self, selector, top=220):
        script = "scrollBy(0, arguments[0].getBoundingClientRect().top - arguments[1])"
        self.evaluate(script, self.find_element(selector), top)
        self.wait_for_frame()

    def click(self, selector):
        """Click with the pointer. The page is scrolled only if the element is out of view."""
        element = self.find_element(selector)
        if not self.is_in_view(selector):
            self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        ActionChains(self.driver, duration=0).click(element).perform()

    def press_keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def press_shortcut(self, key):
        actions = ActionChains(self.driver).key_down(Keys.CONTROL)
        actions.send_keys(key).key_up(Keys.CONTROL).perform()

    def read_clipboard(self):
        """Paste into a temporary text area."""
        area = self.evaluate("document.body.appendChild(document.createElement('textarea'))")
        self.evaluate(
            "(arguments[0].style.cssText = 'position:fixed;top:0', arguments[0].focus())", area
        )
        self.press_shortcut("v")
        return self.evaluate("(arguments[0].remove(), arguments[0].value)", area)

    def print_sheets(self):
        """Print the page, and return the text of each sheet."""
        pdf = pypdfium2.PdfDocument(base64.b64decode(self.driver.print_page()))
        return [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]

    def find_accessibility_violations(self):
        """Run axe, and return the rule, impact and first element of each violation."""
        self.driver.execute_script(AXE_SCRIPT.read_text("utf-8"))
        return self.evaluate(
            """axe.run({iframes: false, resultTypes: ['violations']}).then(result =>
                result.violations.map(({id, impact, nodes}) => [id, impact, nodes[0].html]))"""
        )
