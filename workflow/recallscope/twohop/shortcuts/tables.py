"""Each answer's recall class, and their shares."""

from recallscope.tables.schema import Table, integer, number, text
from recallscope.twohop.columns import CHAIN_RUN, ESTIMATE, GRADE, HOP, POSITION, RATE, RUN

CLASSES = Table(
    "twohop/shortcut_classes.parquet",
    "How strongly each hop was recalled in each answer, and the class of each right one.",
    **CHAIN_RUN,
    **GRADE,
    position=text("The score's position: the chosen one, and `strict`."),
    tau=number("τ: the chosen one, and those for the sensitivity table."),
    hop1_ratio=number("Hop 1's KN score over its single-hop score; missing where that is not positive."),
    hop2_ratio=number("The same for hop 2."),
    recalled=text(
        "The paper's class: `TT`, `TF`, `FT` or `FF`. Missing if a ratio is, or the answer is wrong."
    ),
    hop1_null=number("The share of the chain's nulls (its question about another subject) that also pass τ."),
    hop2_null=number("The same for hop 2."),
    recalled_beyond_null=text(
        "The class with `?` for a hop that passes τ but whose null does too, or that has no null."
    ),
)

_SHORTCUT = {
    **RUN,
    "position": POSITION,
    "tau": number("τ."),
    "recalled": text("`TT`, `TF`, `FT`, `FF`, or `shortcut` for the last three together."),
    **RATE,
    "unclassified": integer("Right answers left out: a set is empty, or its baseline is not positive."),
    "rate_beyond_null": number(
        "The share that is in this class even when a `T` needs all its nulls to fail τ."
    ),
    "hop1_null": number(
        "The share of these chains' nulls in which hop 1 passes τ, though nothing asks for it."
    ),
    "hop2_null": number("The same for hop 2."),
}
SHORTCUTS = Table("tables/shortcuts.parquet", "Recall in the right answers (Table 5, Figure 4).", **_SHORTCUT)
SHORTCUT_SENSITIVITY = Table(
    "tables/shortcut_sensitivity.parquet",
    "Recall in the right answers, for other values of τ and on the strict score.",
    **_SHORTCUT,
)
RECALL_NULLS = Table(
    "tables/recall_nulls.parquet",
    "How often a hop passes τ, beside how often it does when the question is about another subject.",
    **RUN,
    position=POSITION,
    answers=text("Among the `right` answers, or the `wrong` ones."),
    tau=number("τ."),
    hop=HOP,
    measure=text(
        "The share that passes τ in the `question`, and in its `null`; their `difference`; and the share "
        "that passes while none of its nulls does, `beyond_null`."
    ),
    **ESTIMATE,
)
