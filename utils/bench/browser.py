"""Starts the browser that TILE_BROWSER names: chromium, which is the default, or firefox."""

import importlib
import os
from contextlib import AbstractContextManager

from page import Page


def launch() -> AbstractContextManager[Page]:
    # Each needs its own packages, so only the chosen one is imported.
    driver = importlib.import_module(os.environ.get("TILE_BROWSER", "chromium"))
    browser: AbstractContextManager[Page] = driver.launch()
    return browser
