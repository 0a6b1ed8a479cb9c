"""Each localizer's neurons and measurements, and how the localizers compare."""

from recallscope.config.localizers import RANKED
from recallscope.tables.schema import INTERVAL, MODEL, Table, flag, integer, integers, number, numbers, text
from recallscope.twohop.columns import ESTIMATE, FACT_ID, GRADE, REPLY
from recallscope.twohop.conflicts import tables as conflicts
from recallscope.twohop.interventions import tables as interventions
from recallscope.twohop.neurons import tables as neurons
from recallscope.twohop.scores import tables as scores

LOCALIZER = text("`integrated_gradients` (the paper's), `contrast`, `mask`, `direct`, or one that you added.")


def _with_localizer(table: Table, path: str, meaning: str) -> Table:
    return Table(path, meaning, **{"model": MODEL, "localizer": LOCALIZER} | table.columns)


def _measured(table: Table) -> Table:
    """In files of its own, so that no reader of the paper's table is given several localizers' rows."""
    path = table.path.replace(f"/{table.name}", f"/localizer_{table.name}/{{localizer}}")
    return _with_localizer(table, path, f"As `{table.path}`, for another localizer's neurons.")


def _final(table: Table) -> Table:
    meaning = f"As `{table.path}`, for the paper's localizer and those of `twohop.localizers.beside`."
    return _with_localizer(table, f"tables/{table.name}_by_localizer.parquet", meaning)


_FACT = {"model": MODEL, "localizer": LOCALIZER, "fact_id": FACT_ID}
RANKINGS = Table(
    "twohop/{model}/rankings/{localizer}/{shard}.parquet",
    f"Each fact's highest neurons, the highest first: at most {RANKED}, all with a positive score.",
    **_FACT,
    layers=integers("Each neuron's layer."),
    neurons=integers("Its index in that layer."),
    scores=numbers("Its mean score over the paraphrases."),
    overlaps=numbers("At each set size from 1 on, the mean Jaccard index between the paraphrases' own sets."),
    **{
        name: neurons.KNOWLEDGE_NEURONS.columns[name]
        for name in ("paraphrases", "probability", "left_out", "baseline_question", "spelling")
    },
    seconds=number("The fact's share of the time that its batch took."),
    cpu_seconds=number("Likewise of processor time, which other jobs on the machine change less."),
)
RANKED_MATCHES = Table(
    "twohop/{model}/ranked_matches/{localizer}/{shard}.parquet",
    "For each ranked neuron, unranked ones of its layer that are as active where the localizer looks.",
    **neurons.MATCHES.columns | _FACT,
)
LOCALIZER_SETS = _measured(neurons.NEURON_SETS)
LOCALIZER_BASELINES = _measured(scores.BASELINES)
LOCALIZER_SCORES = _measured(scores.SCORES)
LOCALIZER_EDITED = _measured(interventions.EDITED)
LOCALIZER_CONTEXT_SCORES = _measured(conflicts.CONTEXT_SCORES)

KN_SCORES_BY_LOCALIZER = _final(scores.KN_SCORES)
SCORE_SENSITIVITY_BY_LOCALIZER = _final(scores.SCORE_SENSITIVITY)
INTERVENTIONS_BY_LOCALIZER = _final(interventions.INTERVENTIONS)
CONTROL_GAPS_BY_LOCALIZER = _final(interventions.CONTROL_GAPS)
FACT_CHECKS_BY_LOCALIZER = _final(interventions.FACT_CHECKS)
CONFLICTS_BY_LOCALIZER = _final(conflicts.CONFLICTS)

_SIZE = integer("How many of a fact's top neurons are edited.")
LOCALIZER_TRIALS = Table(
    "twohop/{model}/localizer_trials/{localizer}/{shard}.parquet",
    "Replies, without chain of thought, when a fact's top neurons are edited.",
    **_FACT,
    size=_SIZE,
    neurons=text("The fact's `own`, or their `matched` stand-ins."),
    count=integer("How many there were. It is less than `size` if too few scored above 0."),
    asked=text(
        "The fact's `held_out` question; a two-hop question of which it is `hop1` or `hop2`; or another "
        "fact's, with the `same_answer`, `same_relation` or `same_subject`, or `unrelated`."
    ),
    question=text("The question."),
    action=text(
        "`enhance` if it is answered wrongly unedited, which only a two-hop one is; else `suppress`."
    ),
    reply=REPLY["reply"],
    **GRADE,
)
LOCALIZERS = Table(
    "tables/localizers.parquet",
    "The localizers at equal set sizes, over the cohort's distinct facts, clustered by their object.",
    model=MODEL,
    localizer=LOCALIZER,
    size=_SIZE,
    measure=text(
        "The share of right answers that suppressing breaks: `held_out`; `two_hop`, and apart `hop1` and "
        "`hop2`; `same_answer`, `same_relation`, `same_subject`, `unrelated`, and their mean `others`. The "
        "share of wrong two-hop answers that enhancing has `repaired`. `held_out_matched`, "
        "`two_hop_matched` and `repaired_matched`: the same for matched neurons. `margin`: `held_out` less "
        "`others`. `margin_gain`: that less the paper's localizer's. The share of replies that have "
        "`collapsed`. The `agreement` between paraphrases. A set's `neurons` and their mean `layer`. "
        "`seconds` and `cpu_seconds` a fact."
    ),
    **ESTIMATE,
)

_SHARE = number("The share of all neurons that a fact is tuned into.")
_RANKER = text(
    "A localizer; `activations`, the largest in size from the subject on; or `chance`, a random order."
)
PLANTINGS = Table(
    "twohop/{model}/plantings/{shard}.parquet",
    "Invented facts that were tuned into random neurons: a row for each fact and localizer.",
    model=MODEL,
    share=_SHARE,
    subject=text("The invented subject."),
    answer=text("What the model was tuned to say of it."),
    neurons=integer("How many neurons were tuned."),
    learnt=flag("Whether tuning succeeded. If not, the columns after `localizer` are missing."),
    localizer=_RANKER,
    held_out=flag("Whether the answer comes in a wording that tuning never saw."),
    stranger=flag("Whether it comes there for another invented subject too."),
    recall=number("The tuned neurons' share of as many top ones."),
)
PLANTED_RECALL = Table(
    "tables/planted_recall.parquet",
    "How many of a planted fact's neurons each localizer finds again, over the facts that were learnt.",
    model=MODEL,
    share=_SHARE,
    localizer=_RANKER,
    measure=text("The mean `recall`, or its `ratio` to that of the paper's localizer."),
    **ESTIMATE,
)
PLANTED_CHECKS = Table(
    "tables/planted_checks.parquet",
    "Whether the planted facts behave like facts.",
    model=MODEL,
    share=_SHARE,
    measure=text(
        "The share that were `learnt`. Of those, the share whose answer comes in the `held_out` wording, and "
        "the share whose answer comes there for a `stranger`."
    ),
    estimate=number("The share, from 0 to 1."),
    **INTERVAL,
)
