"""Drives a page in headless Chromium through its DevTools pipe."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from page import LOCAL_SCHEMES, PATIENCE_SECONDS, MouseEvent, Page

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# Chromium reads commands from the first of these descriptors and answers on the second.
PIPE_DESCRIPTORS = (3, 4)
MOUSE_EVENTS = {"move": "mouseMoved", "press": "mousePressed", "release": "mouseReleased"}


class ChromiumPage(Page):
    def __init__(self, commands: int, answers: int) -> None:
        self.commands, self.answers = commands, answers
        self.unread = b""
        self.sent = 0
        self.is_pressed = False
        target = self.call_browser("Target.createTarget", url="about:blank")
        self.session = self.call_browser("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.set_screen()

    def call(self, method: str, **params: Any) -> Any:
        return self.send({"method": method, "params": params, **self.session})

    def call_browser(self, method: str, **params: Any) -> Any:
        return self.send({"method": method, "params": params})

    def send(self, command: dict[str, Any]) -> Any:
        self.sent += 1
        os.write(self.commands, json.dumps({"id": self.sent, **command}).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            check_event(message.get("method", ""), message.get("params", {}))
        if "error" in message:
            raise RuntimeError(f"{command['method']}: {message['error']}")
        return message["result"]

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.answers], [], [], PATIENCE_SECONDS)
            chunk = os.read(self.answers, 1 << 20) if ready else b""
            if not chunk:
                raise RuntimeError("Chromium has ended, or does not answer")
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def evaluate(self, script: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{script[:1500]}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def navigate(self, url: str) -> None:
        self.call("Page.navigate", url=url)

    def set_screen(self, width: int = 1366, height: int = 768, theme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def mouse(self, event: MouseEvent, x: float, y: float) -> None:
        button = "left" if self.is_pressed or event != "move" else "none"
        if event != "move":
            self.is_pressed = event == "press"
        state = {"button": button, "buttons": int(self.is_pressed), "clickCount": 1}
        self.call("Input.dispatchMouseEvent", type=MOUSE_EVENTS[event], x=x, y=y, **state)

    def press(self, key: str) -> None:
        enter = {"key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13}
        typed = enter if key == "\n" else {"key": key, "text": key}
        self.call("Input.dispatchKeyEvent", type="keyDown", **typed)

    def take_screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


def check_event(name: str, event: Any) -> None:
    is_request = name == "Network.requestWillBeSent"
    if (
        name == "Runtime.exceptionThrown"
        or (name == "Log.entryAdded" and event["entry"]["level"] == "error")
        or (is_request and not event["request"]["url"].startswith(LOCAL_SCHEMES))
    ):
        raise RuntimeError(f"{name}: {json.dumps(event, indent=1)[:1500]}")


@contextmanager
def launch() -> Iterator[ChromiumPage]:
    program = shutil.which("chromium")
    if program is None:
        raise FileNotFoundError("chromium is not on PATH")
    (their_commands, commands), (answers, their_answers) = os.pipe(), os.pipe()

    def connect() -> None:
        spares = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (their_commands, their_answers)]
        for spare, descriptor in zip(spares, PIPE_DESCRIPTORS, strict=True):
            os.dup2(spare, descriptor)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # As root, Chromium does not start with its sandbox.
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        process = subprocess.Popen(
            [program, *flags],
            preexec_fn=connect,
            close_fds=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(their_commands)
        os.close(their_answers)
        try:
            yield ChromiumPage(commands, answers)
        finally:
            # Chromium ends when its pipe closes.
            os.close(commands)
            os.close(answers)
            process.wait(PATIENCE_SECONDS)
