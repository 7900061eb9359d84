"""The flags that the scoring commands share."""

from typing import Annotated

from ishspark.cli.common import inputs, option

Responses = Annotated[list[str], inputs("RESPONSES", "Tables of responses, or SemEval-2013 XML")]
PromptsFile = Annotated[
    str | None, option("--prompts", "FILE", "A table of prompt_id, question and reference.")
]
Ways = Annotated[int | None, option("--ways", "3|2", "Collapse SemEval-2013's five labels.")]
TopLabel = Annotated[
    str | None,
    option("--top-label", "LABEL", "The top-scorers' label. Default: correct, or the highest."),
]
ReferenceMethod = Annotated[
    str | None,
    option("--references", "sample|graph|mead|all", "What to compare with. Default: mead."),
]
Seed = Annotated[int | None, option("--seed", "N", "For samples, folds and ties. Default: 0.")]
MinConfidence = Annotated[
    float | None,
    option("--min-confidence", "X", "Review scores below this. Default: the model's cut, or 0.6."),
]
MinAgreement = Annotated[
    str | None,
    option("--min-agreement", "X", "Choose each prompt's cut for this, as 0.9 or qwk=0.8."),
]
CacheFolder = Annotated[
    str | None, option("--cache", "DIR", "Keep the entailment model's results here between runs.")
]
Subgroups = Annotated[
    list[str] | None,
    option("--subgroup", "COLUMN", "Break agreement down by this. Default: columns of few values."),
]
