"""The made-up table on which every step's `example` runs."""

from datetime import date, timedelta
from random import Random

import polars as pl

TARGET = "churned"
_CITIES = {"Arden": ("North", "100"), "Belle": ("North", "200"), "Corve": ("South", "300")}
_WORDS = ("late", "delivery", "great", "service", "broken", "screen", "refund", "please", "thanks")


def example_table(rows: int = 12, seed: int = 0) -> pl.DataFrame:
    """Customers, with gaps, an outlier, a misspelling and values that are still text. The target is `churned`."""
    chance = Random(seed)

    def customer(number: int) -> dict[str, object]:
        age, city = chance.randint(18, 70), "Arden" if number % 2 else chance.choice(list(_CITIES))
        income = round(900.0 * age + chance.gauss(0, 4000), 2)
        joined = date(2020, 1, 1) + timedelta(days=chance.randrange(1400))
        return {
            "customer_id": number,
            "age": None if number % 7 == 3 else age,
            "income": None if number % 9 == 5 else 400_000.0 if number % 50 == 4 else income,
            "visits": -1 if number % 11 == 6 else chance.randint(0, 12),
            "city": None if number % 13 == 2 else "Ardne" if number == 9 else city,
            "region": _CITIES[city][0],
            "zip": _CITIES[city][1],
            "size": chance.choice(["small", "medium", "large"]),
            "joined": joined,
            "paid": joined.strftime(chance.choice(["%d/%m/%Y", "%d %b %Y"])),
            "price": f"${chance.uniform(5, 2500):,.2f}",
            "weight": chance.choice([f"{chance.randint(50, 99)} kg", f"{chance.randint(110, 220)} lb"]),
            "member": chance.choice(["yes", "Y", "no", "FALSE"]),
            "note": chance.choice(["", " "]) + " ".join(chance.sample(_WORDS, 3)) + f" {city}" * (number == 15),
            "photo": f"photo_{number % 3}.png",
            TARGET: "yes" if age + chance.gauss(0, 6) > 45 else "no",
        }

    return pl.DataFrame([customer(number) for number in range(1, rows + 1)], infer_schema_length=None)
