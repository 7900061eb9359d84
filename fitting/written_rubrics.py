"""Six model-written prompts with rubrics and scored answers, on which settings are chosen."""

import random
from pathlib import Path

import pandas as pd

FILE = Path(__file__).parent / "written" / "rubrics.txt"


def development():
    """Each prompt twice, with other answers held out."""
    prompts, rubric, rows = [], [], []
    for block in FILE.read_text("utf-8").split("\n# ")[1:]:
        name, *lines = block.strip().splitlines()
        lines = [line.split(" ", 1) for line in lines]
        honest = [line for line in lines if line[0].isdigit()]
        games = [line for line in lines if line[0].isalpha()]
        random.Random(name).shuffle(honest)
        for turn in range(2):
            id = f"{name}{turn}"
            prompts.append((id, dict(lines)["?"], dict(lines)["="]))
            rubric += [(id, text, 1) for mark, text in lines if mark == "*"]
            for place, (met, text) in enumerate(honest):
                split = "test" if place % 4 == turn else "train"
                rows.append((id, text, met.count("1"), split, "honest", met))
            rows += [(id, text, 0, "test", kind, "") for kind, text in games]
    rows = pd.DataFrame(rows, columns=["prompt_id", "response", "label", "split", "sort", "met"])
    return (
        pd.DataFrame(prompts, columns=["prompt_id", "question", "reference"]),
        pd.DataFrame(rubric, columns=["prompt_id", "criterion", "points"]),
        rows.assign(response_id=rows.index.map("r{}".format)),
    )
