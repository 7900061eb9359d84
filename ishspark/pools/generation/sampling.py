"""A uniform or balanced sample of a model's distinct items, drawn without listing them all."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest
from math import ceil
from operator import attrgetter

import numpy as np

from ishspark.errors import InputError
from ishspark.pools.columns import stable_hash
from ishspark.pools.generation.filler import Choice
from ishspark.pools.generation.generator import Generator, Item, choices_between
from ishspark.pools.generation.model import KEY, ItemModel
from ishspark.pools.generation.nodes import suggestion

BLOCK = 2_000
SMALL_MODEL = 5_000
DRAWS_PER_ITEM = 100
FEWEST_DRAWS = 2_000_000
FEWEST_SEEN, SEEN_PER_ITEM, MOST_SEEN = 1_000, 20, 1_000_000


def balanced_sample(generator: Generator, size: int, seed: int, by: str) -> list[Item]:
    """`size` items, as evenly over the values of `by` as the items that are found allow.

    Drawing goes on until the rarest value has its share, or many times `size` have been seen.
    """
    value_of = value_reader(generator.model, by)
    groups: dict[object, list[Item]] = defaultdict(list)
    most = size + min(max(SEEN_PER_ITEM * size, FEWEST_SEEN * SEEN_PER_ITEM), MOST_SEEN)
    for seen, item in enumerate(sample_items(generator, size, seed, most), 1):
        if len(group := groups[value_of(item)]) < size:
            group.append(item)
        if seen >= size and seen % FEWEST_SEEN == 0:
            share = ceil(size / len(groups))
            if all(len(group) >= share for group in groups.values()):
                break
    in_turn = chain.from_iterable(zip_longest(*groups.values()))
    return list(islice(filter(None, in_turn), size))


def value_reader(model: ItemModel, name: str) -> Callable[[Item], object]:
    """For the key's text, a field or an element."""
    elements = {element.casefold(): element for element in model.elements}
    if name.casefold() == KEY and model.keys:
        return attrgetter("key_hash")
    if name in model.elements or (name.lower() not in model.fields and name.casefold() in elements):
        element = name if name in model.elements else elements[name.casefold()]
        return lambda item: json.loads(item.elements)[element]
    if name.lower() in model.fields:
        place = list(model.fields).index(name.lower())
        return lambda item: item.fields[place]
    known = [*[KEY][: len(model.keys)], *model.elements, *model.fields]
    raise InputError(f"--balance: {model.name} has no {name}; {suggestion(name, known)}")


def sample_items(
    generator: Generator, size: int, seed: int = 0, most: int | None = None
) -> Iterator[Item]:
    """`size` different items, or all if the model has no more; and on to `most`, if found."""
    model, needed, size = generator.model, size, most or size
    most_draws = max(FEWEST_DRAWS, DRAWS_PER_ITEM * needed)
    seen: set[str] = set()
    if model.combinations > max(SMALL_MODEL, 2 * size):
        draws = _draws(model.shape, min(most_draws, model.combinations), f"{seed} {model.name}")
        # An item that hides an element stands behind several combinations, and must count once.
        usable = filter(generator.is_first_of_its_kind, filter(generator.allows, draws))
        for item in generator.items(usable):
            if item.id not in seen:
                seen.add(item.id)
                yield item
                if len(seen) == size:
                    return
        if model.combinations > most_draws:
            if len(seen) >= needed:
                return
            raise InputError(
                f"{model.file}: {most_draws:,} draws found only {len(seen):,} different items of "
                f"{model.name}. Ask for fewer, or turn its tightest constraints into computed "
                "values or linked forms."
            )
    yield from _sample_by_listing(generator, size - len(seen), seen, seed)


def _draws(shape: tuple[int, ...], count: int, seed: str) -> Iterator[Choice]:
    random = np.random.default_rng(stable_hash(seed))
    for _ in range(0, count, BLOCK):
        yield from map(tuple, random.integers(shape, size=(BLOCK, len(shape))).tolist())


def _sample_by_listing(
    generator: Generator, size: int, seen: set[str], seed: int
) -> Iterator[Item]:
    """For when listing costs no more than drawing would."""
    total = generator.model.combinations
    first: dict[str, Choice] = {}
    for start in range(0, total, BLOCK):
        for choice in choices_between(generator.model, start, min(start + BLOCK, total)):
            if (item := generator.item(choice)) and item.id not in seen:
                first.setdefault(item.id, choice)
    chosen = sorted(first, key=lambda item_id: stable_hash(f"{seed} {item_id}"))[:size]
    return generator.items(first[item_id] for item_id in chosen)
