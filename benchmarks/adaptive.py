"""Adaptive attribution's error on real facts, against the exact sum.

python -m benchmarks.adaptive RESULTS MODEL   # RESULTS is a folder in which the target `dataset` has run
"""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.common import gap, require
from recallscope.config.twohop import Prompts, Selection
from recallscope.loading import load_model
from recallscope.methods.attribution import attribute_tokens
from recallscope.model.batching import reuse_freed_memory
from recallscope.tables.parquet import read_table
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.data.tables import FACTS, QUESTIONS


def main(results: Path, name: str, count: int, answer_tokens: int) -> None:
    reuse_freed_memory()
    model = load_model(name)
    asker = Asker(model, Prompts(), "no_cot")
    facts = read_table(results / FACTS.path).merge(read_table(results / QUESTIONS.path))
    # One paraphrase a fact, known to the model or not.
    facts = facts.sample(frac=1, random_state=0).drop_duplicates("fact_id")
    asked = [
        model.encode_answer(asker.prompt(Ask(f.question)).text, f" {f.object}") for f in facts.itertuples()
    ]
    asked = [pair for pair in asked if len(pair[1]) <= answer_tokens][:count]
    gaps, overlaps, threshold = [], [], Selection().threshold
    for start in range(0, len(asked), 5):
        batch = asked[start : start + 5]
        exact = attribute_tokens(model, batch, 20, "exact", prefix=asker.prefix)
        adaptive = attribute_tokens(model, batch, 20, "adaptive", prefix=asker.prefix)
        for ours, theirs in zip(adaptive, exact, strict=True):
            # The first layer is exact in both, and its noise would make every error look small.
            both = ours.scores[1:], theirs.scores[1:]
            first, second = (scores > threshold * scores.max() for scores in both)
            gaps.append(gap(*both))
            overlaps.append(float((first & second).sum() / (first | second).sum()))
    print(f"{name}: {len(asked)} facts, {sum(len(answer) for _, answer in asked)} answer tokens")
    print(f"largest error {max(gaps):.2%} of the top score, mean {fmean(gaps):.3%} (goal: under 1%)")
    print(f"mean Jaccard of the neuron sets {fmean(overlaps):.4f}, least {min(overlaps):.2f} (goal: 0.98)")
    require(max(gaps) < 0.01 and fmean(overlaps) >= 0.98, "adaptive attribution is close enough")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("model")
    parser.add_argument("--facts", type=int, default=100)
    parser.add_argument("--answer-tokens", type=int, default=3, help="leave out facts with longer answers")
    arguments = parser.parse_args()
    main(arguments.results, arguments.model, arguments.facts, arguments.answer_tokens)
