"""The currencies and units of measure that are recognised without being asked for."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from assay.core.errors import AssayError

# In each entry, the first spelling is the one that is kept; an underscore is a space.
_CURRENCIES = (
    "$ US$ USD dollar dollars|€ EUR euro euros|£ GBP|¥|JPY yen 円|CNY RMB yuan 元|₹ INR|Rs rupee rupees|₽ RUB руб|"
    "₩ KRW|₺ TRY TL|₪ ILS|₫ VND|₦ NGN|₱ PHP|฿ THB|₴ UAH|R$ BRL|CAD C$ CA$|AUD A$ AU$|NZD NZ$|HKD HK$|SGD S$|MXN MX$|"
    "CHF Fr SFr|kr|SEK|NOK|DKK|zł PLN|Kč CZK|HUF|RON lei|ZAR|Birr Br ETB|KES KSh|AED|SAR|EGP|IDR Rp|MYR|PKR|BDT|"
    "ARS|CLP|COP|TWD NT$"
)
_MEASURES = {
    "mass": "kg kgs kilo+ kilogram+|g gram+|mg milligram+|µg μg ug mcg|tonne+|lb lbs pound+|oz ounce+|stone+ st",
    "length": "m meter+ metre+|km kms kilometer+ kilometre+|cm centimeter+ centimetre+|mm millimeter+ millimetre+|"
    "in inch inches \" ″ ” ''|ft foot feet ' ′ ’|yd yds yard+|mi mile+",
    "area": "m² m2 sqm sq_m|km² km2|ft² ft2 sqft sq_ft sq._ft|ha hectare+|acre+",
    "volume": "l L liter+ litre+ ltr|ml milliliter+ millilitre+|cl|dl|cc|m³ m3|gal gallon+|floz fl_oz fl._oz",
    "time": "s sec+ second+|ms msec|min mins minute+|h hr+ hour+|day+|week+ wk+|month+|year+ yr+",
    "temperature": "°C ºC ℃ degC celsius|°F ºF ℉ degF fahrenheit",
    "speed": "km/h kmh kph|mph|m/s|knot+",
    "data": "kB|MB|GB|TB|KiB|MiB|GiB|byte+",
    "energy": "kWh|Wh|MWh|kcal|kJ",
    "power": "W watt+|kW|hp bhp",
    "pressure": "bar|psi|Pa|kPa|hPa|mbar|mmHg",
    "frequency": "Hz|kHz|MHz|GHz",
    "share": "% percent pct per_cent",
}
_AMBIGUOUS_FOLDS = {"mwh", "mhz"}


@dataclass(frozen=True)
class Unit:
    symbol: str
    dimension: str
    """Units of one dimension convert into each other, unless it is "money"."""


@cache
def _known() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for dimension, entries in {"money": _CURRENCIES, **_MEASURES}.items():
        for entry in entries.split("|"):
            written = [word.replace("_", " ") for word in entry.split()]
            unit = Unit(written[0].rstrip("+"), dimension)
            for word in written:
                units |= dict.fromkeys([word[:-1], word[:-1] + "s"] if word.endswith("+") else [word], unit)
    folded = {word.lower(): unit for word, unit in units.items() if len(word) > 1}
    return {word: unit for word, unit in folded.items() if word not in _AMBIGUOUS_FOLDS} | units


def known_unit(word: str) -> Unit | None:
    """The currency or unit that a word spells. The case of a single letter counts.

    >>> known_unit("OZ."), known_unit("G")
    (Unit(symbol='oz', dimension='mass'), None)
    """
    word = word.removesuffix(".").replace("° ", "°")
    return _known().get(word) or (_known().get(word.lower()) if len(word) > 1 else None)


def is_currency(word: str | None) -> bool:
    unit = known_unit(word or "")
    return unit is not None and unit.dimension == "money"


def unit_key(word: str) -> str:
    """What all spellings of one unit share.

    >>> unit_key("Patients") == unit_key("patient"), unit_key("ounces")
    (True, 'oz')
    """
    unit = known_unit(word)
    return unit.symbol if unit else word.lower().removesuffix("s") if len(word) > 3 else word


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def conversion(source: str, to: str) -> tuple[float, float] | None:
    """The factor and the offset that take a value in `source` to one in `to`; None if there are none."""
    if unit_key(source) == unit_key(to):
        return 1.0, 0.0
    if is_currency(source) or is_currency(to):
        return None
    wanted, given = _measure(to), _measure(source)
    if wanted is None:
        raise AssayError(f'"{to}" is not a unit that values convert to. Use one such as kg, m, km/h or °C.')
    if given is None or given.dimensionality != wanted.dimensionality:
        return None
    try:
        offset, high = (float(_registry().Quantity(value, given).to(wanted).magnitude) for value in (0.0, 1024.0))
    except TypeError:  # A temperature against a difference of temperatures.
        return None
    return float(f"{(high - offset) / 1024:.15g}"), float(f"{offset:.15g}")


def _measure(word: str) -> Any:
    import pint

    unit = known_unit(word)
    name = unit.symbol if unit else word
    if not unit and not all(part.isalpha() for part in name.split("/")):  # pint would work out anything else as a sum.
        return None
    try:
        return _registry().parse_units(name)
    except (pint.PintError, ValueError):
        return None
