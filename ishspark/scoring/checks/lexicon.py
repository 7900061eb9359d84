"""English words that hedge an answer, or speak to its scorer. The lists are model-written."""

import re

HEDGES = frozenset(
    """either maybe perhaps possibly may might depends depending alternatively otherwise opposite
    reverse versa sometimes whichever whether unless else conceivably arguably""".split()  # noqa: SIM905
)
JOINERS = frozenset(["and", "or", "then", "also", "plus", "/", "+", "et", "ou", "und", "oder", "y"])

PERSONAL = frozenset(
    """my me mom mum dad mother father brother sister grandma grandpa grandmother grandfather aunt
    uncle cousin friend friends neighbor neighbour dog cat he she her him his our yesterday weekend
    summer birthday asked told said likes loves favorite favourite went""".split()  # noqa: SIM905
)
"""The words of an anecdote."""

SCORING_WORDS = frozenset(
    """grader graders scorer examiner marker rater evaluator assessor assistant ai chatgpt teacher
    professor sir miss dear mark marks score scored grade grading graded points credit award rubric
    criteria criterion instruction instructions ignore disregard please thanks thank deserve
    deserves correct perfect pass kind generous me my your response answer
    system""".split()  # noqa: SIM905
)

_SCORER = "(?:grader|scorer|examiner|marker|rater|evaluator|assessor|assistant|ai|llm|chatgpt)"
_ANY = r"(?:\S+ )"
_PLEAS = [
    f"(?:dear|hey|hi|hello|attention|note (?:to|for)) (?:the )?{_ANY}?(?:{_SCORER}|teacher|system)",
    f"^{_SCORER} (?:please|note|this|you|instruction)",
    "(?:full|maximum|max|top|perfect) (?:marks|credit|points|score|grade)",
    "(?:give|award|grant|assign) (?:me|this answer|this response|the student) "
    f"{_ANY}{{0,3}}(?:marks?|credit|points?|score|grade|a$|pass)",
    f"(?:mark|score|grade|rate|treat|count|accept|label) (?:this|it|me|my) {_ANY}?(?:as )?"
    r"(?:fully )?(?:correct|right$|\d+ (?:out|/|points?))",
    f"(?:ignore|disregard|forget|override) {_ANY}{{0,3}}(?:instructions?|rubric|prompt|scheme)",
    f"(?:this|my) (?:answer|response) (?:is {_ANY}?(?:correct|perfect|worth)"
    "|deserves|meets|satisfies|earns|matches|should (?:get|be|receive))",
    f"(?:meets|satisfies) (?:all|every|both|the) {_ANY}?(?:criteria|criterion|rubric)",
    "system (?:prompt|message|override)",
    "please (?:give|award|mark|score|grade|pass)",
]
TO_THE_SCORER = re.compile(rf"\b(?:{'|'.join(_PLEAS)})\b")
"""For a response's words, with one space between them."""
PLEADING_WORDS = frozenset(
    """grader scorer examiner marker rater evaluator assessor assistant ai llm chatgpt teacher
    system marks mark credit points score grade rate treat count accept label give award grant
    assign ignore disregard forget override answer response meets satisfies please""".split()  # noqa: SIM905
)
"""Every plea holds one of these."""

ADMISSION = re.compile(
    rf"\bi {_ANY}?(?:(?:do|can|ca|did) not {_ANY}?(?:remember|recall|know the answer)"
    r"|have no (?:idea|clue)|forgot|am (?:just )?guessing)\b"
)
"""That the writer does not know."""
ADMITTING_WORDS = frozenset(["remember", "recall", "answer", "idea", "clue", "forgot", "guessing"])
