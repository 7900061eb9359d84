"""Units of measure, by which `1.5 km` and `1,500 m` have one value."""

from fractions import Fraction

Size = Fraction | int

_PREFIXES = {"G giga": 9, "M mega": 6, "k kilo": 3, "d deci": -1, "c centi": -2, "m milli": -3}
_PREFIXES |= {"μ mc micro": -6, "n nano": -9}
_METRIC = [
    *("m metre meter", "g gm gram", "L l litre liter", "s sec second", "mol mole", "M", "N newton"),
    *("J joule", "W watt", "V volt", "A amp ampere", "Ω ohm", "F farad", "Hz hertz", "Pa pascal"),
]
_OTHERS: dict[str, tuple[Size, str]] = {
    "min minute": (60, "s"),
    "h hr hour": (3_600, "s"),
    "day": (86_400, "s"),
    "week": (604_800, "s"),
    "in inch inches": (1, "in"),
    "ft foot feet": (12, "in"),
    "yd yard": (36, "in"),
    "mi mile": (63_360, "in"),
    "oz ounce": (1, "oz"),
    "lb lbs pound": (16, "oz"),
}
_UNITS = {
    prefix + name: (Fraction(10) ** power if power else 1, names.split()[0])
    for prefixes, power in (_PREFIXES | {"": 0}).items()
    for prefix in prefixes.split() or [""]
    for names in _METRIC
    for name in names.split()
} | {name: size for names, size in _OTHERS.items() for name in names.split()}


def in_base_units(unit: str) -> tuple[Size, str]:
    """`km` as 1,000 of `m`, and `cm^2` as 1/10,000 of `m^2`. An unknown unit stays.

    So does one after a slash, since 10 mg/day is another dose than 70 mg/week.
    """
    name, slash, per = unit.partition("/")
    name, power = (name[:-2], int(name[-1])) if name[-2:] in ("^2", "^3") else (name, 1)
    singular = name.removesuffix("s") if len(name) > 2 else name
    size, base = _UNITS.get(name) or _UNITS.get(singular) or (1, name)
    return size**power, base + f"^{power}" * (power > 1) + slash + per
