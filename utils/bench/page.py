"""What tests and benchmarks do with a page, in any browser."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Literal

PATIENCE_SECONDS = 120
# Any other address would need the network.
LOCAL_SCHEMES = ("file:", "data:", "blob:", "about:")

MouseEvent = Literal["move", "press", "release"]

NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
LOADED = """new Promise((done, fail) => (function check() {
  const status = document.getElementById("status");
  if (document.readyState === "complete" && !status) done();
  else if (status && status.textContent !== "Loading…") fail(new Error(status.textContent));
  else setTimeout(check, 10);
})())"""


class Page(ABC):
    """One tab. Any call fails once the page has thrown, logged an error or used the network."""

    @abstractmethod
    def evaluate(self, script: str) -> Any:
        """Awaits an expression's value."""

    @abstractmethod
    def navigate(self, url: str) -> None: ...

    @abstractmethod
    def set_screen(self, width: int = 1366, height: int = 768, theme: str = "light") -> None: ...

    @abstractmethod
    def mouse(self, event: MouseEvent, x: float, y: float) -> None: ...

    @abstractmethod
    def press(self, key: str) -> None:
        """A line feed is Enter."""

    @abstractmethod
    def take_screenshot(self) -> bytes:
        """A PNG file of the window."""

    def settle(self) -> None:
        self.evaluate(NEXT_FRAME)

    def open(self, path: Path) -> None:
        self.visit(path.resolve().as_uri())

    def visit(self, url: str) -> None:
        """Returns when the page has been drawn."""
        self.navigate(url)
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

    def point(self, selector: str, text: str, at: tuple[float, float]) -> tuple[float, float]:
        x, y, width, height = self.locate(selector, text)
        return x + at[0] * width, y + at[1] * height

    def click(self, selector: str, text: str = "", at: tuple[float, float] = (0.5, 0.5)) -> None:
        """`at` is a share of the element's width and height."""
        x, y = self.point(selector, text, at)
        self.mouse("press", x, y)
        self.mouse("release", x, y)
        self.settle()

    def hover(self, selector: str, at: tuple[float, float] = (0.5, 0.5)) -> str:
        """Returns the tooltip."""
        self.mouse("move", *self.point(selector, "", at))
        return self.text("#tooltip")

    def drag(self, selector: str, dx: float, dy: float) -> None:
        x, y = self.point(selector, "", (0.5, 0.5))
        self.mouse("press", x, y)
        self.mouse("move", x + dx, y + dy)
        self.mouse("release", x + dx, y + dy)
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
        for key in f"{text}\n":
            self.press(key)
        self.settle()

    def go_back(self) -> None:
        self.evaluate("new Promise(done => { onhashchange = done; history.back(); })")
        self.settle()

    def reload(self) -> None:
        """Opens the present address afresh, once the page has had time to write it."""
        url = self.evaluate("new Promise(done => setTimeout(() => done(location.href), 150))")
        self.navigate("about:blank")
        self.visit(url)
