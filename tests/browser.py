"""Fixtures that open a run's report in Chromium, and in Firefox where there is one."""

import os
import shutil

import pytest
from playwright.sync_api import Error, sync_playwright

PROGRAMS = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    """IRISBENCH_REQUIRE_BROWSER turns a skip into a failure: 1 for Chromium, and all for both."""
    required = {"1": ["chromium"], "all": PROGRAMS}.get(os.getenv("IRISBENCH_REQUIRE_BROWSER"), ())
    give_up = pytest.fail if request.param in required else pytest.skip
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program:
        give_up(f"{request.param} is not on PATH")
    with sync_playwright() as playwright:
        # This channel speaks WebDriver BiDi, so it needs no build of Playwright's own.
        channel = "moz-firefox" if request.param == "firefox" else None
        try:
            launched = playwright[request.param].launch(executable_path=program, channel=channel)
            launched.new_context().close()
        except Error as error:
            give_up(f"This Playwright cannot drive {program}: {error}")
        yield launched


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright cannot do this over WebDriver BiDi")


@pytest.fixture
def visit(browser):
    """Open a run's report. Any console error, dialog or request fails the test."""
    faults, contexts = [], []
    is_chromium = browser.browser_type.name == "chromium"

    def open_report(run, place="", **options):
        address = (run.folder / "report.html").as_uri()
        permissions = ["clipboard-read", "clipboard-write"] if is_chromium else []
        contexts.append(browser.new_context(permissions=permissions, **options))
        page = contexts[-1].new_page()
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda fault: faults.append(fault))
        own = address, "data:"
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent))
        page.goto(address + place)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert not faults
