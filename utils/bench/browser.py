"""Drives a page in headless Chromium through its DevTools pipe, for tests and benchmarks."""

import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
PATIENCE_SECONDS = 120
# Chromium reads commands from the first of these descriptors and answers on the second.
PIPE_DESCRIPTORS = (3, 4)

NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
LOADED = """new Promise((done, fail) => (function check() {
  const status = document.getElementById("status");
  if (document.readyState === "complete" && !status) done();
  else if (status && status.textContent !== "Loading…") fail(new Error(status.textContent));
  else setTimeout(check, 10);
})())"""


class Page:
    """One tab. Any call fails once the page has thrown, logged an error or used the network."""

    def __init__(self, commands: int, answers: int) -> None:
        self.commands, self.answers = commands, answers
        self.unread = b""
        self.sent = 0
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
            raise RuntimeError(f"{script}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def settle(self) -> None:
        self.evaluate(NEXT_FRAME)

    def set_screen(self, width: int = 1366, height: int = 768, theme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def open(self, path: Path) -> None:
        self.visit(path.resolve().as_uri())

    def visit(self, url: str) -> None:
        """Returns when the page has been drawn."""
        self.call("Page.navigate", url=url)
        self.evaluate(LOADED)
        self.settle()

    def apply(self, selector: str, function: str) -> Any:
        """Maps a JavaScript function over the visible elements that match."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{matches}.filter(e => e.checkVisibility()).map({function})")

    def text(self, selector: str) -> str:
        return "\n".join(self.apply(selector, "e => e.innerText"))

    def locate(self, selector: str, text: str = "") -> tuple[float, float, float, float]:
        """Scrolls to the first match that has `text`, and returns its x, y, width and height."""
        matches = self.apply(selector, f"e => e.textContent.includes({json.dumps(text)})")
        if True not in matches:
            raise LookupError(f"the page shows no {selector} with {text!r}")
        index = matches.index(True)
        self.apply(selector, f"(e, i) => i === {index} && e.scrollIntoView({{block: 'nearest'}})")
        box = self.apply(selector, "e => e.getBoundingClientRect().toJSON()")[index]
        return box["x"], box["y"], box["width"], box["height"]

    def mouse(self, event: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{event}", x=x, y=y, **more)

    def point(self, selector: str, text: str, at: tuple[float, float]) -> tuple[float, float]:
        x, y, width, height = self.locate(selector, text)
        return x + at[0] * width, y + at[1] * height

    def click(self, selector: str, text: str = "", at: tuple[float, float] = (0.5, 0.5)) -> None:
        """`at` is a share of the element's width and height."""
        x, y = self.point(selector, text, at)
        for event in ("Pressed", "Released"):
            self.mouse(event, x, y, button="left", clickCount=1)
        self.settle()

    def hover(self, selector: str, at: tuple[float, float] = (0.5, 0.5)) -> str:
        """Returns the tooltip."""
        self.mouse("Moved", *self.point(selector, "", at))
        return self.text("#tooltip")

    def drag(self, selector: str, dx: float, dy: float) -> None:
        x, y = self.point(selector, "", (0.5, 0.5))
        self.mouse("Pressed", x, y, button="left", clickCount=1)
        self.mouse("Moved", x + dx, y + dy, button="left", buttons=1)
        self.mouse("Released", x + dx, y + dy, button="left", clickCount=1)
        self.settle()

    def enter(self, selector: str, value: int) -> None:
        """Sets an input's value, or chooses from a list by position."""
        self.locate(selector)
        self.apply(
            selector,
            f"""e => {{
              e[e.options ? "selectedIndex" : "value"] = {value};
              for (const type of ["input", "change"]) e.dispatchEvent(new Event(type));
            }}""",
        )
        self.settle()

    def type(self, selector: str, text: str) -> None:
        """Replaces an input's text key by key, and presses Enter."""
        self.click(selector, at=(0.2, 0.5))
        self.apply(selector, "e => e.select()")
        for key in text:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key)
        enter = {"key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13}
        self.call("Input.dispatchKeyEvent", type="keyDown", **enter)
        self.settle()

    def go_back(self) -> None:
        self.evaluate("new Promise(done => { onhashchange = done; history.back(); })")
        self.settle()

    def reload(self) -> None:
        """Opens the present address afresh, once the page has had time to write it."""
        url = self.evaluate("new Promise(done => setTimeout(() => done(location.href), 150))")
        self.call("Page.navigate", url="about:blank")
        self.visit(url)


def check_event(name: str, event: Any) -> None:
    is_request = name == "Network.requestWillBeSent"
    if (
        name == "Runtime.exceptionThrown"
        or (name == "Log.entryAdded" and event["entry"]["level"] == "error")
        or (is_request and not event["request"]["url"].startswith(("file:", "data:")))
    ):
        raise RuntimeError(f"{name}: {json.dumps(event, indent=1)[:1500]}")


@contextmanager
def launch() -> Iterator[Page]:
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
            yield Page(commands, answers)
        finally:
            # Chromium ends when its pipe closes.
            os.close(commands)
            os.close(answers)
            process.wait(PATIENCE_SECONDS)
