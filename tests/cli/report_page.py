"""A report.html in headless Chromium."""

import html
import xml.etree.ElementTree as xml
from pathlib import Path

import numpy as np
import pandas as pd

NAME_COLUMNS = ["type", "drug", "sample", "cell", "label", "best_label", "given_label", "batch"]


def read_table(folder, name, **options):
    """A result table, with names as they were before the guard against spreadsheet formulas."""
    texts = dict.fromkeys(NAME_COLUMNS, str)
    table = pd.read_csv(folder / name, dtype=texts, keep_default_na=False, na_values="", **options)
    guard = r"^'(?=[=+\-@])"
    table.columns = table.columns.str.replace(guard, "", regex=True)
    return table.replace(guard, "", regex=True)


def visible(text):
    return text.replace("\N{WORD JOINER}", "")


def name_of(markup):
    return visible(html.unescape(markup))


def names_on(axis):
    return [name_of(text) for text in axis["ticktext"]]


def heat_map(figure):
    traces, layout = figure
    rows, columns = names_on(layout["yaxis"]), names_on(layout["xaxis"])
    return pd.DataFrame(np.array(traces[0]["z"], float), rows, columns)


class ReportPage:
    """`faults` collects console messages, script errors and requests for anything but the page."""

    def __init__(self, browser, folder):
        self.faults = []
        address = (folder / "report.html").as_uri()
        self.page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("request", lambda request: self.note_request(request.url, address))
        self.page.goto(address)

    def note_request(self, url, address):
        if url != address and not url.startswith(("data:", "blob:")):
            self.faults.append(url)

    def text(self, section):
        return self.page.inner_text(f"#{section}")

    def figure_names(self):
        return self.page.eval_on_selector_all(
            "section:has(.plot)", "all => all.map(section => section.id)"
        )

    def figure(self, section, *choices):
        """Scrolls to a figure and picks from its menus. Returns Plotly's traces and layout."""
        self.page.eval_on_selector(f"#{section} .frame", "frame => frame.scrollIntoView()")
        drawn = f"#{section} [data-drawn=true]"
        self.page.wait_for_selector(drawn)
        for menu, choice in enumerate(choices):
            self.page.locator(f"#{section} select").nth(menu).select_option(choice)
        return self.page.wait_for_selector(drawn).evaluate(
            "plot => JSON.parse(JSON.stringify([plot.data, plot.layout]))"
        )

    def hover_text(self, section, point):
        hover = "(plot, point) => { Plotly.Fx.unhover(plot); Plotly.Fx.hover(plot, [point]); }"
        self.page.eval_on_selector(f"#{section} .plot", hover, point)
        return visible(self.page.text_content(f"#{section} .hovertext"))

    def save(self, section, kind):
        self.figure(section)
        with self.page.expect_download() as download:
            self.page.click(f"#{section} button:text('Save {kind}')")
        return Path(download.value.path()).read_bytes()

    def saved_texts(self, section):
        drawing = xml.fromstring(self.save(section, "SVG"))
        return [visible("".join(text.itertext())) for text in drawing.findall(".//{*}text")]

    def overlapping_labels(self, section):
        """Pairs of texts in a drawn figure whose boxes cross by more than their leading."""
        self.figure(section)
        boxes = self.page.eval_on_selector_all(
            f"#{section} svg text",
            "all => all.map(text => [text.textContent, text.getBoundingClientRect().toJSON()])",
        )

        def cross(a, b, low, high):
            return min(a[high], b[high]) - max(a[low], b[low]) > 2

        return [
            (text, other)
            for i, (text, a) in enumerate(boxes)
            for other, b in boxes[:i]
            if cross(a, b, "left", "right") and cross(a, b, "top", "bottom")
        ]
