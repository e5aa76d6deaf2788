"""Reads numbers, tables and pictures off a page."""

import re


def numbers(text):
    found = re.findall(r"[−+]?\d[\d,]*(?:\.\d+)?", text)
    return [float(number.replace(",", "").replace("−", "-")) for number in found]


def number(text):
    return numbers(text)[0]


def read_terms(page, scope):
    """The terms of the lists in `scope`, each with the text that follows it."""
    script = "e => [e.innerText, e.nextElementSibling.innerText]"
    return dict(page.apply(f"{scope} dt", script))


def read_table(page, scope):
    titles = page.apply(f"{scope} th", "e => e.textContent")
    rows = page.apply(f"{scope} tbody tr", "e => [...e.cells].map(cell => cell.innerText.trim())")
    assert rows, f"{scope} has no rows"
    return [dict(zip(titles, row, strict=True)) for row in rows]


def read_picture(page, selector):
    return page.apply(selector, "e => e.toDataURL()")[0]


def read_pixel(page, selector, at):
    place = f"{at[0]} * e.width, {at[1]} * e.height"
    return page.apply(selector, f"e => [...e.getContext('2d').getImageData({place}, 1, 1).data]")[0]


def read_line(page, selector, y):
    """The pixels of a canvas at a share of its height."""
    script = f"e => [...e.getContext('2d').getImageData(0, {y} * e.height, e.width, 1).data]"
    (channels,) = page.apply(selector, script)
    return [channels[at : at + 4] for at in range(0, len(channels), 4)]


def read_colour(page, name):
    text = page.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")
    return [*bytes.fromhex(text.strip()[1:]), 255]


def expect(shown, wanted, slack=0):
    is_close = slack > 0 and abs(shown - wanted) <= slack
    assert is_close or shown == wanted, f"the page shows {shown!r}, but the run has {wanted!r}"


def expect_no_markup(page):
    """The pages have none of these elements, but for the one in their notes."""
    expect(page.evaluate("document.querySelectorAll('img, b:not(#notes > b)').length"), 0)


def expect_narrow_fit(page):
    """No tab is wider than a telephone's window."""
    page.set_screen(width=380)
    for name in page.apply("nav a", "e => e.textContent"):
        page.click("nav a", name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, f"{name} is too wide"
    page.set_screen()
