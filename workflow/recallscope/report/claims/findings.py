"""The findings of both papers, in our words, with the figures that the papers give."""

from typing import NamedTuple


class Finding(NamedTuple):
    study: str
    words: str
    paper: str | None = None
    needs: str = ""
    """What a run must have for it, where that is easily left out."""


_COT = "It needs a model's answers with and without chain of thought (twohop.promptings)."
_FULL_TUNING = "It needs ssft and sft in tuning.methods"


FINDINGS = {
    "scores_fall": Finding(
        "twohop",
        "Without chain of thought, both facts are recalled more weakly in a two-hop question than alone.",
        "−8% to −13%",
    ),
    "cot_raises_scores": Finding(
        "twohop",
        "Chain of thought strengthens the recall of both facts.",
        "few-shot adds 11% to 28% of the single-hop score",
        _COT,
    ),
    "recall_goes_with_accuracy": Finding("twohop", "Recall is stronger in right answers than in wrong ones."),
    "enhance_order": Finding(
        "twohop",
        "Enhancing repairs most with both hops' neurons, then hop 2's, then hop 1's, then random ones.",
        "Mistral-7B: 31%, 29%, 18%, 3%",
    ),
    "suppress_order": Finding(
        "twohop",
        "Suppressing breaks most with both hops' neurons, then hop 2's, then hop 1's, then random ones.",
        "Mistral-7B: 77%, 47%, 32%, 9%",
    ),
    "third_are_recall_failures": Finding(
        "twohop", "More than a third of wrong answers are failures to recall.", "31% to 38%"
    ),
    "cot_lowers_suppress": Finding(
        "twohop",
        "With chain of thought, suppressing breaks fewer answers.",
        "64–92% without; 32–66% few-shot",
        _COT,
    ),
    "cot_raises_enhance": Finding(
        "twohop",
        "With chain of thought, enhancing repairs more answers.",
        "31–38% without; 40–51% few-shot",
        _COT,
    ),
    "shortcuts_are_common": Finding(
        "twohop", "Without chain of thought, many right answers skip a fact.", "Mistral-7B: 44%"
    ),
    "shortcuts_skip_hop1": Finding("twohop", "Most shortcuts recall the second fact but not the first."),
    "cot_reduces_shortcuts": Finding(
        "twohop", "Chain of thought makes shortcuts rarer.", "2% to 11% few-shot", _COT
    ),
    "conflict_raises_recall": Finding("twohop", "A sentence that contradicts a fact strengthens its recall."),
    "distraction_is_harmless": Finding("twohop", "An unrelated sentence does not weaken recall."),
    "upper_layers": Finding("twohop", "Most knowledge neurons lie in the upper half of the layers."),
    "augmentation": Finding("commonsense", "A concept's attributes are called up where the concept is read."),
    "broadcast": Finding("commonsense", "Those attributes are carried to the end of the question."),
    "retrieval": Finding("commonsense", "Attention heads fetch them when the reasoning names an attribute."),
    "reranking": Finding("commonsense", "MLPs then raise the attribute that gets named above the others."),
    "answer_generation": Finding("commonsense", "Heads read that attribute, and MLPs pick the answer."),
    "reference_errors": Finding(
        "commonsense",
        "Most wrong answers come from recalling a wrong attribute.",
        "74%",
        "It needs an assistant LLM to sort the errors (the setting assistant).",
    ),
    "ssft_matches_sft": Finding(
        "commonsense",
        "Tuning only the key components does as well as tuning everything, on the data set trained on.",
        "78.5% against 77.3%",
        f"{_FULL_TUNING}.",
    ),
    "ssft_beats_sft_outside": Finding(
        "commonsense",
        "Tuning only the key components does better than tuning everything, on the other data sets.",
        "62.8% against 55.5%",
        f"{_FULL_TUNING}, and a second data set in commonsense.datasets.",
    ),
    "feature_precision_rises": Finding(
        "commonsense",
        "The MLPs' features fit the concept better with chain of thought, and better still after tuning.",
        needs="It needs the extra sae, and an assistant LLM to judge the features (the setting assistant).",
    ),
}
