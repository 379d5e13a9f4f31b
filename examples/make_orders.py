"""Write the two made-up shop exports beside this script, or in the folder that is given."""

import csv
import random
import sys
from datetime import date, timedelta
from pathlib import Path

PRICES = {"kettle": 34.5, "lamp": 27.9, "mug": 8.25, "rug": 79.0, "towel": 12.4, "vase": 19.95}
COUNTRIES = ["France", "Germany", "Netherlands", "Portugal", "Sweden"]


def sound_orders(seed, count, first_id, first_day, days):
    draw = random.Random(seed)
    for number in range(count):
        product, qty = draw.choice(list(PRICES)), draw.choice([1, 1, 1, 2, 2, 3, 4, 5])
        ordered = first_day + timedelta(number * days // count)
        yield {
            "order_id": f"A-{first_id + number}",
            "ordered": ordered,
            "shipped": ordered + timedelta(draw.choice([0, 1, 1, 1, 2, 2, 3, 4])),
            "country": draw.choice(COUNTRIES),
            "product": product,
            "qty": qty,
            "price": f"{PRICES[product]:.2f}",
            "total": f"{qty * PRICES[product]:.2f}",
            "postage": f"{draw.triangular(3, 12, 5):.2f}",
        }


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(folder):
    rows = list(sound_orders(1, 799, 1001, date(2024, 1, 1), 91))
    rows[41]["country"] = "Germnay"
    rows[117]["postage"] = "-999"
    rows[203]["shipped"] = "1900-01-01"
    rows[310]["total"] = f"{float(rows[310]['total']) + 30:.2f}"
    rows[455]["shipped"] = rows[455]["ordered"] - timedelta(9)
    rows[562]["total"] = "#REF!"
    rows[640]["postage"] = "95.00"  # an express delivery, and no error
    rows.insert(701, rows[700])
    write(folder / "orders.csv", rows)

    later = list(sound_orders(2, 200, 1800, date(2024, 4, 1), 21))
    later[57]["country"] = "Portgual"
    later[130]["postage"] = "95.00"
    write(folder / "orders-later.csv", later)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
