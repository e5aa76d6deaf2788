"""Drives a page in headless Firefox through WebDriver BiDi.

It needs Debian's firefox-esr and python3-websocket.
"""

import base64
import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import websocket
from page import LOCAL_SCHEMES, PATIENCE_SECONDS, MouseEvent, Page

FLAGS = ["--headless", "--remote-debugging-port=0", "--remote-allow-system-access"]
THEME = "layout.css.prefers-color-scheme.content-override"
GREETING = "WebDriver BiDi listening on "
ENTER = "\ue007"
# So that Firefox reaches none of its own services.
PREFERENCES = 'user_pref("network.dns.disabled", true);\n'


class FirefoxPage(Page):
    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self.sent = 0
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.call("session.subscribe", events=events, contexts=[self.context])
        self.set_screen()

    def call(self, method: str, **params: Any) -> Any:
        self.sent += 1
        self.connection.send(json.dumps({"id": self.sent, "method": method, "params": params}))
        while (message := json.loads(self.connection.recv())).get("id") != self.sent:
            check_event(message["method"], message["params"])
        if "error" in message:
            raise RuntimeError(f"{method}: {message['message']}")
        return message["result"]

    def evaluate(self, script: str) -> Any:
        # BiDi would give an object back in a form of its own.
        as_json = f"Promise.resolve(\n{script}\n).then(value => JSON.stringify(value ?? null))"
        target = {"context": self.context}
        answer = self.call("script.evaluate", expression=as_json, target=target, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{script}: {answer['exceptionDetails']['text']}")
        return json.loads(answer["result"]["value"])

    def navigate(self, url: str) -> None:
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def set_screen(self, width: int = 1366, height: int = 768, theme: str = "light") -> None:
        viewport = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self.context, viewport=viewport)
        # Only the browser's own window can set a preference.
        (window, *_) = self.call("browsingContext.getTree", **{"moz:scope": "chrome"})["contexts"]
        script = f"Services.prefs.setIntPref('{THEME}', {['dark', 'light'].index(theme)})"
        target = {"context": window["context"]}
        self.call("script.evaluate", expression=script, target=target, awaitPromise=False)

    def act(self, device: str, *actions: dict[str, Any]) -> None:
        source = {"type": device, "id": device, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])

    def mouse(self, event: MouseEvent, x: float, y: float) -> None:
        change = {"move": [], "press": ["pointerDown"], "release": ["pointerUp"]}[event]
        move = {"type": "pointerMove", "x": x, "y": y}
        self.act("pointer", move, *({"type": name, "button": 0} for name in change))

    def press(self, key: str) -> None:
        value = ENTER if key == "\n" else key
        self.act("key", *({"type": name, "value": value} for name in ("keyDown", "keyUp")))

    def take_screenshot(self) -> bytes:
        picture = self.call("browsingContext.captureScreenshot", context=self.context)
        return base64.b64decode(picture["data"])


def check_event(name: str, event: Any) -> None:
    is_request = name == "network.beforeRequestSent"
    if event.get("level") == "error" or (
        is_request and not event["request"]["url"].startswith(LOCAL_SCHEMES)
    ):
        raise RuntimeError(f"{name}: {json.dumps(event, indent=1)[:1500]}")


@contextmanager
def launch() -> Iterator[FirefoxPage]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(PREFERENCES)
        command = ["firefox", *FLAGS, "--profile", profile]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                assert process.stderr
                line = next(line for line in process.stderr if line.startswith(GREETING))
                connection = websocket.create_connection(
                    f"{line.removeprefix(GREETING).strip()}/session",
                    timeout=PATIENCE_SECONDS,
                    suppress_origin=True,
                    http_no_proxy=["127.0.0.1"],
                )
                with closing(connection):
                    yield FirefoxPage(connection)
            finally:
                process.terminate()
