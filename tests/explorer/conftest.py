"""The Explorer as users meet it: a real `assay explore` process, and Chromium."""

import re
import shutil
import signal
import subprocess
import sys

import pytest

PATIENCE = 40_000
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


class Server:
    """`assay explore` in the working folder."""

    def __init__(self, *words):
        command = [sys.executable, "-m", "assay", "explore", *map(str, words), "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        line = self.process.stdout.readline()
        found = re.search(r"(http://127\.0\.0\.1:(\d+))/\?token=(\S+)", line)
        assert found, line + self.stop()
        self.url, self.origin, self.port, self.token = found[0], found[1], int(found[2]), found[3]
        self.log = ""

    def stop(self):
        """Stop it as Ctrl-C does, and give all else that it printed."""
        if not self.process.stdout.closed:
            self.process.send_signal(signal.SIGINT)
            try:
                self.log = self.process.communicate(timeout=30)[0]
            finally:
                self.process.kill()
        return self.log


@pytest.fixture
def serve(folder):
    """`serve("a.csv")` starts a server in `folder`. The test fails if it prints a traceback."""
    servers = []

    def start(*words):
        servers.append(Server(*words))
        return servers[-1]

    yield start
    logs = [server.stop() for server in servers]
    assert not any("Traceback" in log for log in logs), "\n".join(logs)


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "Put Chromium on PATH."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def expect(chromium):
    """Playwright's `expect`, as a fixture so that tests can be collected without Playwright."""
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def explorer(serve, chromium):
    """`page = explorer("a.csv", at="rules")` serves a file and opens it on a laptop screen; see `page.server`.

    The test fails on a script error, an alert, or a request to anything but the server.
    """
    context, faults = chromium.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(PATIENCE)

    def start(*words, at="prepare"):
        server, page = serve(*words), context.new_page()
        own = (server.origin, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(f"{server.origin}/{at}?token={server.token}")
        page.wait_for_function("window.did_handshake")
        if words:
            page.locator(".file-name").wait_for()
        page.server = server
        return page

    yield start
    context.close()
    assert faults == []


@pytest.fixture
def choose():
    """`choose(page, "Target", "class")` picks options of the list with this label, within a page or a locator."""

    def pick(within, label, *options):
        page = getattr(within, "page", within)
        field = within.locator(".q-select", has=page.get_by_text(label, exact=True)).first
        field.locator(".q-select__dropdown-icon").click()
        for option in options:
            if field.locator("input.q-field__input").count():
                field.locator("input.q-field__input").fill(option)
            page.get_by_role("option", name=option, exact=True).click()
        if "q-select--multiple" in field.get_attribute("class"):
            field.locator(".q-select__dropdown-icon").click()
        page.get_by_role("listbox").wait_for(state="hidden")

    return pick
