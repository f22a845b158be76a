"""A site on loopback, in Chromium. Set CHROMIUM if the program has another name."""

import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tools.chromium import find_chromium


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With --dist loadgroup, keep on one worker each file that builds something."""
    for item in items:
        if item.path.parent.name == "checks" and item.path.stem != "test_pages":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")  # as the mirror does
        super().end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def serve():
    """`serve(folder)` returns the folder's address."""
    with ExitStack() as stack:

        def start(folder):
            handler = partial(Handler, directory=folder)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/"

        yield start


@pytest.fixture(scope="module")  # a process can run only one Playwright at a time
def browser():
    from playwright.sync_api import sync_playwright  # the other checks run without it

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def page(browser, addresses):
    """A tab that opens the first of a module's `addresses`, and reaches no others.

    It must leave nothing in `page.errors`.
    """
    size = {"width": 1400, "height": 900}
    page = browser.new_page(base_url=addresses[0], viewport=size)
    page.errors = errors = []
    page.on("console", lambda m: m.type == "error" and errors.append(m.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    allowed = *addresses, "blob:"
    page.route(lambda url: not url.startswith(allowed), lambda route: route.abort())
    yield page
    page.close()
    assert errors == []
