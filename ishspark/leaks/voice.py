"""Whether a stretch of text speaks of a question, or only of its subject. Model-written lists."""

from dataclasses import dataclass

import numpy as np

from ishspark.leaks.words import (
    BEFORE_QUESTION,
    BEFORE_STOP,
    CAPITAL,
    LABEL,
    LINE,
    NUMBER,
    OPENS,
    Ints,
    Longs,
    Words,
)

# A phrase of two words is joined by `_`. With `^`, a word must begin its sentence.
_PHRASES = {
    "tells": """
        q qs qn ques question mcq vignette options option choices distractor distractors ans
        answer_is pregunta pergunta questao frage domanda 题 respuesta resposta reponse antwort
        risposta asking came_in mine""",
    "points": """
        the_one that_one one_on one_with one_was was_one another_one had_one one_where one_had""",
    "asks": """
        what whats wat ^which which_one ^who why how_many how_much how_long how_far except
        next_step""",
    "sets_task": """
        ^given ^find ^return ^write ^determine ^compute ^calculate ^implement ^design ^count ^print
        ^decide ^check are_given""",
    "remembers": """
        asked they_ask they_wanted they_want they_gave it_asks fact_pattern weird_one
        got_one easy_one one_about one_abt one_w showed_up came_up my_test
        my_exam my_form the_exam todays_exam ^had ^got i_had i_got interviewer answer_was
        answers_were i_put i_said i_chose i_went ^put picked i_marked guessed ticked
        went_with went_w preguntaron demande gefragt 考""",
    "teaches": """
        mnemonic remember note notes tip tips anki flashcards video lecture revise revision review
        study studying reading learn learning confusing always usually often never classic means
        should_i do_i can_i tomorrow chapter called known_as such_as include includes""",
    "prints": "the_following ^answer ^ans ^key ^correct",
    "states": "is are has have can and the",
}
_TALK = """
    q qs qn ques question questions mcq asked ask asks asking wanted option options choice choices
    ans answer answers put picked marked guessed chose said went came got think thought lol lmao
    haha ugh omg idk tbh imo obv btw bc cuz abt w u ur im ive didnt dont cant wasnt isnt whats thats
    hes shes yall anyone else something thing stuff like just really maybe apparently probably
    basically literally also mine exam quiz today remember weird easy tricky etc vs ok okay guys pls
"""
TALK_WORDS = frozenset(_TALK.split())
STATES, ASKS, TELLS = range(3)
"""A text gives facts, or puts a question, or speaks of one."""
POST_WORDS, OPENING_WORDS = 50, 5
NEAR, FAR, DUMP_SIGNS = 40, 200, 3
"""Words on either side in which labels, and so many other signs, show printed questions."""


@dataclass(frozen=True)
class Voice:
    words: Words
    sums: dict[str, Longs]
    """Of each sign, how many stand before each word."""

    @classmethod
    def of(cls, words: Words) -> "Voice":
        numbers = {word: number for number, word in enumerate(words.spellings)}
        signs = {name: _found(words, numbers, phrases) for name, phrases in _PHRASES.items()}
        # `Question 4` and `Q 4` head a printed question.
        is_numbered = (
            signs["tells"] & np.append(words.flags[1:] & NUMBER > 0, False)[: len(words.flags)]
        )
        signs["prints"] &= words.flags & (CAPITAL | OPENS) != OPENS
        # Prose has "one with" too, but seldom at the start of a sentence.
        places = np.arange(len(words.flags))
        opening = np.maximum.accumulate(places * (words.flags & (OPENS | LINE) > 0))
        signs["tells"] |= signs["points"] & (places - opening < OPENING_WORDS)
        signs["tells"] = signs["tells"] & ~is_numbered & ~signs["prints"] | signs["remembers"]
        signs["prints"] |= (is_numbered & (words.flags & CAPITAL > 0)) | (words.flags & LABEL > 0)
        signs["asks"] |= words.flags & BEFORE_QUESTION > 0
        signs |= {"labels": words.flags & LABEL > 0, "numbers": words.flags & NUMBER > 0}
        signs["lines"] = words.flags & LINE > 0
        return cls(words, {name: np.append(0, each.cumsum()) for name, each in signs.items()})

    def count(self, sign: str, first: Ints, last: Ints) -> Longs:
        return self.sums[sign][last] - self.sums[sign][first]

    def sorts(self, first: Ints, last: Ints) -> Longs:
        """`STATES`, `ASKS` or `TELLS`."""
        signs = "tells", "asks", "sets_task"
        tells, asks, sets_task = (self.count(sign, first, last) for sign in signs)
        # In a long passage, one such word is a figure of speech.
        is_short, closing = last - first <= POST_WORDS, self.words.flags[last - 1]
        is_asking = (sets_task > 0) | (asks > ~is_short * 2) | (closing & BEFORE_QUESTION > 0)
        return np.where(
            (tells > 0) & (is_short | is_asking | (tells > 1)),
            TELLS,
            np.where(is_asking, ASKS, STATES),
        )

    def describe(self, text: Ints, first: Ints, last: Ints) -> dict[str, np.ndarray]:
        """Of the runs of words from `first` up to `last`, each in its `text`."""
        offsets, flags, length = self.words.offsets, self.words.flags, last - first

        def around(sign: str, reach: int) -> Longs:
            start, end = offsets[text], offsets[text + 1]
            return self.count(sign, np.maximum(first - reach, start), np.minimum(last + reach, end))

        opening, closing = flags[np.minimum(first, len(flags) - 1)], flags[last - 1]
        asks = self.count("asks", first, last) + self.count("sets_task", first, last)
        counts = {"asks": asks, "teaches": self.count("teaches", first, last)}
        found = {name: np.minimum(count, 2) ** 0.5 for name, count in counts.items()}
        found |= {
            name: self.count(name, first, last) / (length + 4) for name in ("states", "numbers")
        }
        found["printed"] = np.minimum(around("labels", NEAR), 4) / 4
        found["informal"] = opening & CAPITAL == 0
        found["line_words"] = length / np.maximum(self.count("lines", first, last), 1)
        found["prose"] = (opening & CAPITAL > 0) & (closing & BEFORE_STOP > 0)
        found["formal"] = (opening & CAPITAL > 0) & (closing & BEFORE_QUESTION > 0)
        found = {name: values.astype(np.float32) for name, values in found.items()}
        return found | {
            "voice": self.sorts(first, last),
            "in_dump": (around("prints", FAR) >= DUMP_SIGNS)
            & (self.count("remembers", first, last) == 0),
        }


def _found(words: Words, numbers: dict[str, int], phrases: str) -> np.ndarray:
    """Whether one of the phrases begins at each word."""
    size, codes = len(numbers) + 1, words.codes
    anywhere, opening, leading, pairs = *np.zeros((3, size), bool), []
    for phrase in phrases.split():
        one, *other = (numbers.get(word, size - 1) for word in phrase.lstrip("^").split("_"))
        (leading if other else opening if phrase[0] == "^" else anywhere)[one] = True
        pairs += [one * size + each for each in other]
    found = anywhere[codes] | (opening[codes] & (words.flags & OPENS > 0))
    at = np.flatnonzero(leading[codes[:-1]])
    found[at] |= np.isin(codes[at].astype(np.int64) * size + codes[at + 1], pairs)
    return found
