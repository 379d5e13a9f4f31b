"""Tables for the report's tests, and the ways in which a reader uses the page."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from tests.generate import clusters
from tests.report.browsers import save

HOSTILE = "</script><img src=x onerror=alert(1)>"
TYPOS, PLACEHOLDERS, WRONG_TOTALS, NO_DATES = [11, 211, 411], [20, 120, 220, 320], [35, 335], [50]


def table(count=600):
    frame = pd.DataFrame(clusters(count, 3), columns=[HOSTILE, "b", "c"])
    frame.loc[7, HOSTILE] = 900
    return frame.assign(note=[f"{HOSTILE} n{row}" for row in range(count)])


def sound_orders(count=900):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, count), "D")
    qty, price = random.integers(1, 9, count), random.uniform(5, 60, count).round(2)
    return pd.DataFrame(
        {
            "order_id": [f"A{row + 1}" for row in range(count)],
            "day": days.strftime("%d/%m/%Y"),
            "country": random.choice(["Germany", "Portugal", "Australia"], count),
            "qty": qty,
            "price": [f"{one:.2f}" for one in price],
            "total": [f"{one:.2f}" for one in qty * price],
        }
    )


def orders():
    frame = sound_orders()
    frame.loc[TYPOS, "country"] = ["Germnay", "Portgual", "Austrlaia"]
    frame.loc[PLACEHOLDERS, "qty"] = -999
    frame.loc[WRONG_TOTALS, "total"] = ["1.10", "2.20"]
    frame.loc[NO_DATES, "day"] = "01/01/1900"
    return pd.concat([frame, frame[600:602]], ignore_index=True)


def listed(page):
    return [int(text) for text in page.locator("#rows tbody td:first-child").all_inner_texts()]


def show_all(page):
    while page.is_visible("#more"):
        page.click("#more")


def choose(page, text, among="#causes"):
    if (more := page.locator(f"{among} > button[aria-expanded=false]")).is_visible():
        more.click()
    page.locator(f"{among} button", has_text=text).first.click()


def press(page, name):
    page.locator("#bulk").get_by_role("button", name=name).click()


def cells(page, column):
    return page.locator(f'#rows td[data-name="{column}"]').all_text_contents()


def download(page, path="decided.csv"):
    save(page, "#download", path)
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
