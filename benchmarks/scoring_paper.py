"""Tables 2 and 3 of Ramachandran and Foltz (2015), rebuilt beside the published values.

python -m benchmarks.scoring_paper
"""

from dataclasses import replace

import numpy as np

from benchmarks.measure import data_folder
from ishspark.formats.source import ReadOptions
from ishspark.scoring.evaluation.bootstrap import with_interval
from ishspark.scoring.evaluation.metrics import class_figures
from ishspark.scoring.lexical.overlap import FEATURES, paper_features
from ishspark.scoring.responses.labels import Scale, collapse, find_scales
from ishspark.scoring.responses.reader import open_responses, response_spec
from ishspark.scoring.responses.rows import by_prompt
from ishspark.scoring.responses.survey import Survey
from ishspark.scoring.responses.words import read_words
from ishspark.scoring.scorers.evidence import Evidence, Examples
from ishspark.scoring.scorers.tree import Tree
from ishspark.scoring.settings import SummarySettings
from ishspark.scoring.summaries.references import find_references
from ishspark.scoring.summaries.wordnet import read_lexicon

WAYS = (5, 3, 2)
METHODS = ("sample", "graph", "mead", "all")
# Macro and weighted F1 for 5, 3 and 2 ways.
TABLE_2 = {
    ("beetle", "sample"): [0.424, 0.483, 0.552, 0.578, 0.788, None],
    ("beetle", "graph"): [0.436, 0.533, 0.564, 0.587, 0.794, 0.803],
    ("beetle", "mead"): [0.446, 0.535, 0.537, 0.558, 0.744, 0.757],
    ("sciEntsBank", "sample"): [0.375, 0.435, 0.405, 0.523, 0.617, None],
    ("sciEntsBank", "graph"): [0.372, 0.458, 0.438, 0.567, 0.644, 0.658],
    ("sciEntsBank", "mead"): [0.379, 0.461, 0.429, 0.554, 0.631, 0.645],
}
CLASSES = {
    5: ("correct", "partially_correct_incomplete", "contradictory", "non_domain", "irrelevant"),
    3: ("correct", "contradictory", "incorrect"),
    2: ("correct", "incorrect"),
}
TABLE_3 = {
    ("beetle", "mead", "f"): ".702 .443 .416 .667 .000 .687 .400 .523 .679 .809",
    ("beetle", "graph", "f"): ".736 .400 .404 .640 .000 .732 .422 .539 .747 .840",
    ("beetle", "mead", "cos"): ".690 .464 .438 .058 .319 .690 .438 .387 .690 .408",
    ("beetle", "graph", "cos"): ".720 .470 .425 .065 .286 .720 .425 .388 .720 .404",
    ("sciEntsBank", "mead", "f"): ".601 .332 .082 NA .500 .563 .062 .661 .528 .733",
    ("sciEntsBank", "graph", "f"): ".617 .302 .087 NA .482 .605 .059 .649 .548 .741",
    ("sciEntsBank", "mead", "cos"): ".441 .337 .337 .138 .268 .441 .337 .298 .441 .305",
    ("sciEntsBank", "graph", "cos"): ".498 .372 .350 .229 .271 .498 .350 .316 .498 .323",
}
RESAMPLES = 2_000


def read_prompts(folder):
    spec = response_spec(labelled=True)
    rows = open_responses([str(folder)], spec, ReadOptions()).read().table
    survey = Survey.of(rows)
    prompts = survey.prompts(find_scales(survey.label_counts())[0])
    return [
        replace(
            prompts[name],
            ids=own["response_id"].to_pylist(),
            responses=own["response"].fill_null("").to_pylist(),
            labels=own["label"].to_pylist(),
        )
        for name, own in by_prompt(rows)
    ]


def length(references):
    return sum(len(reference.text.split()) for reference in references)


def summarise(prompts):
    """Each method's references by prompt. MEAD gets the length of the graph summary."""
    texts = [text for prompt in prompts for text in prompt.top_scorers().responses]
    lexicon = read_lexicon({word for text in texts for word in read_words(text)})
    found = {method: {} for method in METHODS}
    for prompt in prompts:
        for method in METHODS:
            settings = SummarySettings(words=length(found["graph"].get(prompt.id, [])) or 1)
            found[method][prompt.id] = find_references(prompt, method, settings, lexicon)
    return found


def features_of(prompts, references, self_matches=False):
    return np.concatenate(
        [
            paper_features(p, references[p.id], p.responses, None if self_matches else p.ids)
            for p in prompts
        ]
    )


def codes_of(prompts, ways):
    labels = [collapse(label, ways) for prompt in prompts for label in prompt.labels]
    return np.array([CLASSES[ways].index(label) for label in labels])


def classify(known, codes, new, ways):
    scale = Scale(CLASSES[ways], "correct", CLASSES[ways][-1])
    tree = Tree.fit([Examples(scale, Evidence.of(known), codes)], seed=0)
    return tree.probabilities(scale, Evidence.of(new), seen=True).argmax(axis=1)


class Corpus:
    """Figures come as arrays: the test set's own, then the same resamples for every system."""

    def __init__(self, name):
        folder = data_folder() / "responses" / "semeval2013" / name
        self.name = name
        self.train, self.test = (read_prompts(folder / s) for s in ("train", "test-unseen-answers"))
        self.references = summarise(self.train)
        count = len(codes_of(self.test, 5))
        drawn = np.random.default_rng(0).multinomial(count, np.ones(count) / count, RESAMPLES)
        self.weights = np.vstack([np.ones(count), drawn])

    def measure(self, method, self_matches):
        """Table 2's six figures, and Table 3's two rows."""
        known = features_of(self.train, self.references[method], self_matches)
        new = features_of(self.test, self.references[method])
        figures, rows = [], {"f": [], "cos": []}
        for ways in WAYS:
            truth = np.eye(ways)[codes_of(self.test, ways)]
            guess = np.eye(ways)[classify(known, codes_of(self.train, ways), new, ways)]
            counts = np.tensordot(self.weights, truth[:, :, None] * guess[:, None], 1)
            f1, support = np.nan_to_num(class_figures(counts)["f1"]), counts.sum(axis=-1)
            # The task's organisers leave this rare class out of the macro mean.
            kept = [(self.name, label) != ("sciEntsBank", "non_domain") for label in CLASSES[ways]]
            figures += [f1[:, kept].mean(axis=1), (f1 * support).sum(axis=1) / support.sum(axis=1)]
            rows["f"] += list(f1.T)
            cosines = (self.weights * new[:, FEATURES.index("ref_cosine")]) @ truth
            rows["cos"] += list((cosines / np.where(support, support, np.nan)).T)
        return figures, rows


def shown(values, published=None):
    value, low, high = (f"{x:.3f}".replace("0.", ".") for x in with_interval(values))
    return f"{value} ({low}, {high})" + (f" [{str(published).lstrip('0')}]" if published else "")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def main():
    for corpus in map(Corpus, ("beetle", "sciEntsBank")):
        conditions = [
            (m, own) for m in METHODS for own in (False, True) if m != "sample" or not own
        ]
        results = {condition: corpus.measure(*condition) for condition in conditions}
        print(f"\n## {corpus.name}: ours (95% interval) [published]")
        kinds = [f"{ways}-way {kind}" for ways in WAYS for kind in ("macro", "weighted")]
        print_header("References", "Words", "Self-matches", *kinds, "Gain, 5-way weighted")
        for (method, own), (figures, _) in results.items():
            published = TABLE_2.get((corpus.name, method), [None] * 6)
            words = round(np.mean(list(map(length, corpus.references[method].values()))))
            gain = shown(figures[1] - results["sample", False][0][1]) if method != "sample" else ""
            print_row(
                method, words, "with" if own else "without", *map(shown, figures, published), gain
            )
        print_header("Table 3", *(f"{ways}: {label}" for ways in WAYS for label in CLASSES[ways]))
        for (name, method, kind), published in TABLE_3.items():
            if name == corpus.name:
                ours = results[method, False][1][kind]
                print_row(f"{method} {kind}", *map(shown, ours, published.split()))


if __name__ == "__main__":
    main()
