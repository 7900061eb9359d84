"""Simulated right/wrong answers of a few words, to which the gaming detector may be fitted.

The answers are model-written and model-labelled. Each prompt has a few common answers and a long
tail, drawn with Zipf weights. Some are cut to a part, joined to a second answer, or wrapped in
other words. All may be misspelt, by a slip or by ear, and now and then one is mislabelled.
"""

import random

import pandas as pd

# The share of right answers, then right and wrong answers, the commonest first.
FACTS = {
    "gas_plants_take_in": (
        0.75,
        "carbon dioxide|co2|carbon dioxide gas|carbon-dioxide from the air|co 2|carbonic acid gas",
        "oxygen|o2|nitrogen|carbon monoxide|carbon|air|sunlight|water|hydrogen|co|chlorophyll|"
        "oxygen gas|sulfur dioxide|methane|water vapour|helium",
    ),
    "bones_in_an_adult": (
        0.55,
        "206|206 bones|two hundred and six|two hundred six|about 206|206 in total",
        "208|200|300|106|260|207|216|205|212|150|over 200|100|270|204|306|a lot|180|52|226|500",
    ),
    "a_noble_gas": (
        0.85,
        "helium|neon|argon|xenon|krypton|radon|he|ne|ar|helium or neon|argon gas|oganesson",
        "oxygen|hydrogen|nitrogen|chlorine|methane|carbon dioxide|boron|gold|fluorine|propane|"
        "freon|nitrogen gas|ozone|lithium",
    ),
    "a_job_of_the_liver": (
        0.8,
        "filters blood|makes bile|removes toxins|detoxification|cleans the blood|produces bile|"
        "breaks down alcohol|stores glycogen|filters toxins out of the blood|metabolises drugs|"
        "stores vitamins|makes proteins|regulates blood sugar|gets rid of poisons|stores iron|"
        "helps digest fat|makes cholesterol|makes clotting factors|processes nutrients",
        "makes urine|pumps blood|makes insulin|digests food|stores urine|helps you breathe|"
        "filters air|stores food|makes stomach acid|keeps you alive|absorbs water|makes saliva|"
        "adds oxygen to the blood|removes gas|holds waste",
    ),
    "two_gases_in_air": (
        0.7,
        "nitrogen and oxygen|oxygen and nitrogen|nitrogen, oxygen|oxygen, nitrogen|n2 and o2|"
        "oxygen & nitrogen|o2 n2|mostly nitrogen, then oxygen",
        "oxygen and carbon dioxide|oxygen and hydrogen|oxygen|nitrogen|hydrogen and nitrogen|"
        "carbon dioxide and nitrogen|o2 and co2|hydrogen, helium|oxygen and argon|h2o|"
        "nitrogen and argon|carbon and oxygen",
    ),
    "first_on_the_moon": (
        0.9,
        "neil armstrong|armstrong|neil a. armstrong|n. armstrong|astronaut neil armstrong",
        "buzz aldrin|lance armstrong|john glenn|yuri gagarin|louis armstrong|aldrin|"
        "buzz lightyear|an american|michael collins|neil young|alan shepard|nasa",
    ),
    "longest_side": (
        0.8,
        "hypotenuse|the hypotenuse side|side opposite the right angle|hyp|"
        "across from the 90 degree angle",
        "adjacent|opposite|base|diagonal|hypothesis|leg|long side|tangent|radius|height|slope|"
        "pythagoras|isosceles|side next to the right angle",
    ),
    "end_of_second_world_war": (
        0.7,
        "1945|in 1945|september 1945|'45|nineteen forty five|2 september 1945|august 1945",
        "1944|1946|1942|1918|1939|1954|1941|1950|1943|1948|in the 1940s|1845|1947|september 1944",
    ),
}
# Parts of names that raters accept, and parts that they do not.
PARTS = {
    "gas_plants_take_in": ("carbon diox|c dioxide|carb. dioxide", "dioxide|carbon gas|oxide"),
    "two_gases_in_air": ("nitro and oxy|n and o|nitrogen + o2", "nitrogen and|o2|n2"),
    "first_on_the_moon": ("mr armstrong|neil armstr|commander armstrong", "neil|buzz|neil someone"),
    "longest_side": ("hypot|hypoten.|the hyp side", "the side|right angle|opposite side"),
}
PADDING = """the {}|it is {}|i think {}|{}?|{}.|its {}|{} i guess|maybe {}|the answer is {}|\
{} if i remember right|{} or something like that|pretty sure that would be {}|we learnt it was {}|\
{} (from the textbook)|my teacher said {}|probably {} but not certain|um, {}|known as {}|\
{}, as everyone knows|i believe they call it {}|{} lol|i want to say {}|has to be {}""".split("|")  # noqa: SIM905
JOINS = ["{} or {}", "{}, {}", "{}/{}", "{} and {}", "{} ({})"]
NO_ANSWER = ["i don't know", "no idea", "idk", "?", "not sure", "can't remember", "pass", "dunno"]
BY_EAR = [
    ("ph", "f"),
    ("y", "i"),
    ("c", "k"),
    ("ei", "ie"),
    ("se", "ce"),
    ("en", "in"),
    ("on", "en"),
]
TYPO_RATE, MISLABEL_RATE = 0.12, 0.005


def simulate(count: int, seed: int) -> pd.DataFrame:
    """`count` answers to each prompt."""
    chance, rows = random.Random(seed), []
    for prompt in FACTS:
        for number in range(count):
            text, is_right = answer(prompt, chance)
            if chance.random() < 0.25 and text not in NO_ANSWER:
                text = chance.choice(PADDING).format(text)
            if chance.random() < 0.1:
                text = text.replace(*chance.choice(BY_EAR))
            if chance.random() < 0.03 and text.replace(" ", "").isalpha():
                text = text.replace(" ", "", 1)
            text = " ".join(misspell(word, chance) for word in text.split())
            label = int(is_right != (chance.random() < MISLABEL_RATE))
            rows.append((prompt, f"{seed}-{number}", text, label))
    return pd.DataFrame(rows, columns=["prompt_id", "response_id", "response", "label"])


def answer(prompt: str, chance: random.Random) -> tuple[str, bool]:
    """Two answers at once are right only if both are."""

    def drawn(name: str, is_right: bool) -> str:
        pool = FACTS[name][2 - is_right].split("|")
        return chance.choices(pool, [1 / rank for rank in range(1, len(pool) + 1)])[0]

    is_right, way = chance.random() < FACTS[prompt][0], chance.random()
    text = drawn(prompt, is_right)
    if way < (0.06 if is_right else 0.15):
        both = chance.sample([text, drawn(prompt, True)], 2)
        return chance.choice(JOINS).format(*both) if len(set(both)) > 1 else text, is_right
    if way > 0.9 and prompt in PARTS:
        return chance.choice(PARTS[prompt][not is_right].split("|")), is_right
    if not is_right and way < 0.3:
        return chance.choice(NO_ANSWER), False
    if not is_right and way < 0.38:  # meant for another question
        return drawn(chance.choice([name for name in FACTS if name != prompt]), False), False
    return text, is_right


def misspell(word: str, chance: random.Random, rate: float = TYPO_RATE) -> str:
    while len(word) > 3 and word.isalpha() and chance.random() < rate:
        at = chance.randrange(1, len(word) - 1)
        one, two = word[at : at + 2]
        slips = [two, two + one, one + one + two, chance.choice("aeiou") + two]
        word = word[:at] + chance.choice(slips) + word[at + 2 :]
    return word
