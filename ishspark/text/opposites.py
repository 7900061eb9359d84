"""English words of opposite meaning. The lists are model-written."""

# On each line, the words after the slash reverse those before it. Saved scorers depend on these.
_OPPOSITES = """\
    more most higher highest greater bigger larger / less least lower lowest fewer smaller
    increase increases increased rise rises raise / decrease decreases decreased fall falls reduce
    gain gains gained / lose loses lost
    expand expands expanded / contract contracts contracted shrink shrinks
    hotter warmer hot warm / colder cooler cold cool
    faster quicker fast / slower slow
    longer long / shorter short
    heavier heavy / lighter
    stronger strong / weaker weak
    harder hard / softer soft
    high / low
    tighter tight / looser loose
    before / after
    up / down
    above / below
    inside / outside
    same / different
    closed / open
    connected / separated disconnected
    positive / negative
    attract attracts / repel repels
    absorb absorbs / reflect reflects
    allow allows / prevent prevents
    always / rarely
    true / false"""
SIDES = [[words.split() for words in line.split("/")] for line in _OPPOSITES.splitlines()]
OPPOSITES = {word: sides[1 - side] for sides in SIDES for side in (0, 1) for word in sides[side]}
NEUTRAL = {word: sides[0][0] for sides in SIDES for words in sides for word in words}
"""One word for all of a line."""
REVERSING = frozenset(word for sides in SIDES for word in sides[1])

OPPOSED_PREFIXES = [
    ("hyper", "hypo"), ("endo", "exo"), ("intra", "extra"), ("intra", "inter"), ("in", "ex"),
    ("im", "ex"), ("in", "de"), ("macro", "micro"), ("max", "min"), ("over", "under"),
    ("pre", "post"), ("tachy", "brady"), ("homo", "hetero"), ("sub", "super"),
    ("", "un"), ("", "non"), ("", "in"), ("", "im"), ("", "ir"), ("", "dis"), ("", "anti"),
]  # fmt: skip
_SHORTEST_ROOT = 4


def are_opposite(one: str, other: str) -> bool:
    """Of two folded words: `rise` and `fall`, or `hypokalemia` and `hyperkalemia`."""
    if other in OPPOSITES.get(one, ()):
        return True
    return one[-_SHORTEST_ROOT:] == other[-_SHORTEST_ROOT:] and any(
        first.startswith(prefix)
        and second == opposed + first[len(prefix) :]
        and len(first) - len(prefix) >= _SHORTEST_ROOT
        for first, second in ((one, other), (other, one))
        for prefix, opposed in OPPOSED_PREFIXES
    )
