"""Which column is which, where the headers alone do not say: from their words and their values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from statistics import mean

from ishspark.errors import InputError
from ishspark.formats.cells import text_of
from ishspark.formats.columns import fold
from ishspark.formats.shapes.choices import Choice, asks, truth_of
from ishspark.formats.shapes.names import is_called
from ishspark.formats.shapes.sample import Sample
from ishspark.formats.sheets import Sheet

Places = dict[str, list[int]]

NO_KEYS = "no keys were read"
_FITS = 0.75
"""The share of a column's values that must name an option, for it to be the key."""


def is_data(cells: Sequence[str]) -> bool:
    """Whether the first row of a table is an item already, and no header."""
    words = [len(cell[:200].split()) for cell in cells]
    keys = sum(len(cell) == 1 and cell.isascii() for cell in cells)
    is_worded = max(words, default=0) > 2 or any(cell.endswith("?") for cell in cells[:1])
    is_long = max(words, default=0) > 4 or any(asks(cell) and len(cell) > 12 for cell in cells)
    return len(cells) > 1 and (is_long or (is_worded and 0 < keys < 3))


@dataclass
class ColumnRoles:
    """The columns of a sheet that `places` names, with those that its values give away."""

    sheet: Sheet
    places: Places
    chosen: Mapping[str, str]
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.sample = Sample(self.sheet)
        self._guessed: list[str] = []

    def complete(self) -> Places:
        if not len(self.sheet.rows):
            return self.places
        named = dict(self.places)
        if "stem" not in self.chosen and not self.sample.is_prose(named.get("stem", [None])[0]):
            self._find_stem()
        if "stem" not in self.places:
            return named
        for place in self._free():
            if (
                self._open("passage")
                and self.sample.says(place, "passage")
                and self.sample.length(place) > 80
            ):
                self.places["passage"] = [place]
        if self._open("options") and "distractors" not in self.places:
            self._find_options()
        if "options" not in self.chosen:
            self._add_unheaded_options()
        if "options" in self.places and "key" not in self.chosen:
            self._settle_key()
        if "stem" not in named and not self._looks_like_bank():
            self.warnings.clear()
            return named
        if self._guessed:
            self.warnings.append(
                f"no header names its {' or '.join(self._guessed)}, so the values decided; "
                f"if they are right, say so with {self._flags(self._guessed)}"
            )
        return self.places

    def _flags(self, names: Sequence[str]) -> str:
        headers = (",".join(self.sheet.headers[p] for p in self.places[name]) for name in names)
        return " ".join(f'--column {n}="{h}"' for n, h in zip(names, headers, strict=True))

    def _open(self, name: str) -> bool:
        return name not in self.places and name not in self.chosen

    def _free(self) -> list[int]:
        taken = {place for places in self.places.values() for place in places}
        return [
            p for p in range(len(self.sample.values)) if p not in taken and self.sample.filled(p)
        ]

    def _looks_like_bank(self) -> bool:
        return (
            "key" in self.places
            or self.sample.asking(self.places["stem"][0]) >= 0.5
            or ("options" in self.places and "options" not in self._guessed)
        )

    def _find_stem(self) -> None:
        texts = [
            p for p in self._free() if self.sample.is_prose(p) and not self.sample.lists(p, None)
        ]
        worded = [place for place in texts if self.sample.says(place, "stem")]
        if len(worded) > 1:
            worded.sort(key=self.sample.length, reverse=True)
            if self.sample.length(worded[0]) < 2 * self.sample.length(worded[1]):
                either = (f'--column stem="{self.sheet.headers[p]}"' for p in sorted(worded))
                raise InputError(f"several columns could be the stem; say {' or '.join(either)}")
        others = ("other", "options", "answer", "right", "wrong", "passage")
        plain = [place for place in texts if not self.sample.says(place, *others)]
        plain = [
            place
            for place in plain
            if self.sample.asking(place) or not self.sample.is_category(place)
        ]
        if worded:
            self.places["stem"] = worded[:1]
        elif plain and ("stem" not in self.places or max(map(self.sample.asking, plain)) >= 0.5):
            best = max(
                plain,
                key=lambda place: (round(4 * self.sample.asking(place)), self.sample.length(place)),
            )
            self.places["stem"] = [best]
            self._guessed.append("stem")

    def _find_options(self) -> None:
        free = self._free()
        if wrong := [
            p for p in free if self.sample.says(p, "wrong") and not self.sample.is_flag(p)
        ]:
            right = [p for p in free if p not in wrong and self.sample.says(p, "right", "answer")]
            if keys := self.places.get("key") or right[:1]:
                self.places |= {"key": keys, "distractors": wrong}
                return
        keys = [key for key in self.places.get("key", []) if self.sample.says(key, "right")]
        beside = self._unheaded_after(keys[0]) if keys else []
        if beside[1:] and self.sample.length(keys[0]) > 2 and self._best_key(beside, keys) is None:
            self.places["distractors"] = beside
            return
        for places, is_sure in self._option_columns(free):
            key = self._best_key(places, [*self.places.get("key", []), *free])
            if is_sure or key is not None:
                if places == self.places.get("key"):
                    del self.places["key"]
                self.places["options"] = places
                if not is_sure and not self.sample.says(places[0], "answer"):
                    self._guessed.append("options")
                return
        if "stem" in self._guessed and self._open("key"):
            rest = [p for p in free if self.sample.is_prose(p) and not self.sample.says(p, "other")]
            rest = [place for place in rest if not self.sample.is_category(place)]
            if rest and self.sample.asking(self.places["stem"][0]) >= 0.5:
                name = "key" if len(rest) == 1 else "options"
                self.places[name] = rest
                self._guessed.append(name)
        elif self._open("key"):
            answers = [p for p in free if self.sample.says(p, "answer") and self.sample.is_prose(p)]
            if len(answers) == 1 and not self._is_named("stem"):
                self.places["key"] = answers

    def _add_unheaded_options(self) -> None:
        """One header, often in a merged cell, may stand above all the columns of the options."""
        places = self.places.get("options", [])
        if len(places) == 1 and not self.sample.splits(places[0]):
            self.places["options"] = places + self._unheaded_after(places[0])

    def _unheaded_after(self, place: int) -> list[int]:
        headers, free = self.sheet.headers, self._free()
        unheaded = {p for p in free if re.fullmatch(r"column_\d+", headers[p])}
        return list(takewhile(unheaded.__contains__, range(place + 1, len(headers))))

    def _is_named(self, name: str) -> bool:
        return is_called(self.sheet.headers[self.places[name][0]], name)

    def _option_columns(self, free: list[int]) -> Iterator[tuple[list[int], bool]]:
        """Columns that may hold the options, likeliest first. Those not sure need a key to fit."""
        for place in free:
            if (
                self.sample.says(place, "other")
                and self.sample.lists(place, True)
                and self.sample.has_flags(place)
            ):
                yield [place], True
        free = [
            p for p in free if not self.sample.says(p, "other") and not self.sample.says(p, "right")
        ]
        worded = [place for place in free if self.sample.says(place, "options")]
        keys = [] if "key" in self.chosen else self.places.get("key", [])[:1]
        for place in [*worded, *keys, *free]:
            if self.sample.lists(place, False) or (worded == [place] and self.sample.splits(place)):
                is_answer = self.sample.says(place, "answer") and (
                    self.sample.lists(place, True)
                    or any(self.sample.says(key, "right") for key in keys if key != place)
                )
                yield [place], place in worded or is_answer or self.sample.has_flags(place)
        if len(worded) > 1:
            yield worded, True
        families: dict[str, list[int]] = {}
        for place in free:
            header = self.sheet.headers[place]
            if not re.fullmatch(r"column_\d+", header):
                families.setdefault(re.sub(r"\d+|(?<=\D)[a-h]$", "", fold(header)), []).append(
                    place
                )
        answers = [place for place in free if self.sample.says(place, "answer")]
        yield from ((places, False) for places in (*families.values(), answers) if len(places) > 1)
        after = [place for place in free if place > self.places["stem"][0]]
        for _, run in groupby(enumerate(after), lambda each: each[1] - each[0]):
            yield from self._within([place for _, place in run])
        yield from (([place], False) for place in [*keys, *free] if self.sample.splits(place))

    def _within(self, run: list[int]) -> Iterator[tuple[list[int], bool]]:
        """Neighbouring columns without the key at either end, and without a long explanation."""
        usual = sorted(map(self.sample.length, run))[len(run) // 2]
        while len(run) > 2 and self.sample.length(run[-1]) > max(40, 3 * usual):
            run = run[:-1]
        for key in (run[-1], run[0], *reversed(run[2:-1])):
            places = run[1:] if key == run[0] else run[: run.index(key)]
            if len(places) > 1 and self.sample.fit(self.sample.options(places), key) >= _FITS:
                yield places, False
        if len(run) > 1:
            yield run, False

    def _best_key(self, columns: Sequence[int], candidates: Sequence[int]) -> int | None:
        """The column whose values name these options. One that is called a key comes first."""
        options = self.sample.options(columns)
        ranked = []
        for place in candidates:
            if (
                place in columns
                or self.sample.says(place, "other")
                or self.sample.says(place, "wrong")
            ):
                continue
            texts = [text_of(value) for value in self.sample.values[place]]
            named = self.sample.says(place, "right") + self.sample.says(
                place, "right", "answer", "label"
            )
            counts_rows = len(texts) > 2 and texts == [str(n + 1) for n in range(len(texts))]
            is_flag = all(truth_of(value) is not None for value in self.sample.filled(place))
            if (
                (counts_rows or is_flag)
                and not self.sample.says(place, "right", "answer")
                and len(options[0]) != 2
            ):
                continue
            if (fit := self.sample.fit(options, place)) >= _FITS:
                ranked.append((named, len(self.sample.filled(place)), fit, place))
        return max(ranked)[-1] if ranked else None

    def _settle_key(self) -> None:
        options, named = self.sample.options(self.places["options"]), self.places.get("key", [])
        if named and (len(named) > 1 or self.sample.fit(options, named[0]) >= 0.5):
            self._add_other_spellings(options, named)
            return
        key = self._best_key(self.places["options"], self._free())
        if mean(any(choice.right for choice in listed) for listed in options) > 0.5:
            return
        if key is None:
            unused = [p for p in self._free() if self.sample.says(p, "right", "answer", "label")]
            if unused and not (named and self.sample.filled(named[0])):
                self._warn_of_no_keys(
                    unused[0], "is named like a key, but its values name no option"
                )
        elif self.sample.says(key, "right", "answer", "label"):
            # The column that is called the key may answer just the items without options.
            open_ended = [p for p in named if self.sample.filled(p) and self.sample.apart(p, key)]
            self.places["key"] = [key, *open_ended]
        elif self._guessed or self.sample.fit(options, key, ["text"]) >= _FITS:
            self.places["key"] = [key]
            self._guessed.append("key")
        else:
            self._warn_of_no_keys(key, "looks like a key")

    def _add_other_spellings(self, options: list[list[Choice]], named: list[int]) -> None:
        """Records with several keys often have `answers` where the rest have `answer`."""
        for place in self._free():
            if (
                self.sample.apart(named[0], place)
                and self.sample.says(place, "right", "answer")
                and self.sample.fit(options, place) >= _FITS
            ):
                self.places["key"] = [*self.places["key"], place]

    def _warn_of_no_keys(self, place: int, cause: str) -> None:
        header = self.sheet.headers[place]
        self.warnings.append(
            f'{NO_KEYS}, though "{header}" {cause}; '
            f'say --column key="{header}" or --column key=none'
        )
