"""The Search page's second home: a `DialogueSearch` in a Gradio app."""

import json
from base64 import b64decode, b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from types import SimpleNamespace

from playwright.sync_api import Page, Route

from tests.support.servers import free_port

FRAME = "iframe.cirplant"
# So that what a test says of the window's size and of places in it holds for the frame.
FRAME_FILLS_THE_WINDOW = f"""
    {FRAME} {{ position: fixed; inset: 0; z-index: 9999; height: 100dvh !important;
               border: 0 !important; border-radius: 0 !important; }}
    html {{ overflow: hidden; }}
"""
_CHOOSE_FILE = """(input, [name, bytes]) => {
    const chosen = new DataTransfer();
    chosen.items.add(new File([Uint8Array.from(bytes)], name));
    input.files = chosen.files;
    input.dispatchEvent(new Event("change"));
}"""
_OF_THE_HOST = {"context", "keyboard", "mouse", "touchscreen", "add_init_script", "clock"}
_OF_THE_HOST |= {"expect_download", "screenshot", "set_viewport_size", "viewport_size", "close"}


@contextmanager
def launched(blocks, **options):
    """Runs the Blocks from this process, and yields its address."""
    _, address, _ = blocks.launch(
        server_port=free_port(), prevent_thread_lock=True, quiet=True, **options
    )
    try:
        yield address
    finally:
        blocks.close(verbose=False)


def _carries(request, pattern):
    """Whether a request to Gradio holds one of the page's whose address matches."""
    if "send_requests" not in (request.post_data or ""):
        return False
    return fnmatch(f"/{request.post_data_json['data'][0]['address']}", pattern)


def _carried_json(response):
    return json.loads(b64decode(response.json()[0]["body"]))


@dataclass
class _CarriedRoute:
    """Stands for the Playwright route of a request that Gradio carries."""

    route: Route

    def fetch(self):
        response = self.route.fetch()
        return SimpleNamespace(json=lambda: _carried_json(response))

    def fulfill(self, **reply):
        body = b64encode(json.dumps(reply["json"]).encode()).decode()
        self.route.fulfill(json=[{"status": reply.get("status", 200), "headers": {}, "body": body}])


@dataclass
class Guest:
    """Stands for a Playwright page, but looks and acts within one search's frame."""

    host: Page
    selector: str = FRAME

    @property
    def frame(self):
        """Found anew after each load of the host."""
        frame = vars(self).get("_frame")
        if frame is None or frame.is_detached():
            element = self.host.wait_for_selector(self.selector, state="attached")
            frame = element.content_frame()
            frame.wait_for_selector("#frame", state="attached")
            self._frame = frame
        return frame

    @property
    def url(self):
        """The query that a guest keeps in place of an address."""
        return self.frame.evaluate(
            """() => {
                const scope = document.documentElement.dataset.storageScope;
                return JSON.parse(sessionStorage.getItem(`cirplant-query ${scope}`)) ?? "";
            }"""
        )

    def goto(self, url):
        self.host.goto(url)

    def reload(self):
        """Of the frame alone, which is as good to the page and several times quicker."""
        with self.frame.expect_navigation():
            self.frame.evaluate("() => { setTimeout(() => location.reload()); }")

    def locator(self, selector, **options):
        return self.host.frame_locator(self.selector).locator(selector, **options)

    def set_input_files(self, selector, path):
        """Playwright cannot choose a file within such a frame in Firefox."""
        self.locator(selector).evaluate(_CHOOSE_FILE, [path.name, list(path.read_bytes())])

    @contextmanager
    def expect_response(self, pattern):
        with self.host.expect_response(lambda reply: _carries(reply.request, pattern)) as awaited:
            yield SimpleNamespace(value=SimpleNamespace(json=lambda: _carried_json(awaited.value)))

    def on(self, event, listener):
        """A listener for requests hears of the page's, and not of those that carry them."""

        def unpack(request):
            if _carries(request, "*"):
                for call in request.post_data_json["data"]:
                    listener(SimpleNamespace(url=f"/{call['address']}"))

        self.host.on(event, unpack if event == "request" else listener)

    def route(self, pattern, handler):
        def handle(route):
            if _carries(route.request, pattern):
                handler(_CarriedRoute(route))
            else:
                route.fallback()

        self.host.route("**/component_server/", handle)

    def __getattr__(self, name):
        if name in _OF_THE_HOST:
            return getattr(self.host, name)
        if name.startswith("get_by_"):  # Like `locator`, these must outlast a reload.
            return getattr(self.host.frame_locator(self.selector), name)
        return getattr(self.frame, name)
