"""The papers' findings, and what this run says of each."""

from recallscope.tables.schema import INTERVAL, MODEL, Column, Table, integer, number, text

_CLAIM = text("The finding's short name.")
_UNIT = text("The estimate's unit, which is the paper's: `%`, percentage `points`, `nats` and so on.")
_ANSWERS = {
    "replication": text(
        "`replicates`, `smaller than reported`, `absent`, `reversed`, `underpowered` or `not run`."
    ),
    "specificity": text(
        "`specific`, `partly specific`, `not specific`, `undecided` or `no further control`."
    ),
    "validity": text(
        "`valid`, `placebo passes`, `edit harms`, `replies collapse`, "
        "`replies cut off`, `unchecked` or `no check`."
    ),
    "needed_n": integer("If the contrast is underpowered, the n that would decide it 80% of the time."),
    "share": number("The share of the effect that is left beyond the control; 1 is all of it."),
    "share_low": number("Lower end of its 95% interval. There is none unless the effect itself is clear."),
    "share_high": number("Upper end of its 95% interval."),
    "unguessable_replication": text("`replication` without the chains that can be guessed."),
}


def _beside(name: str, meaning: str) -> dict[str, Column]:
    return {
        f"{name}_estimate": number(meaning),
        f"{name}_low": number("Lower end of its 95% interval."),
        f"{name}_high": number("Upper end of its 95% interval."),
        f"{name}_n": INTERVAL["n"],
    }


CLAIM_TESTS = Table(
    "tables/claim_tests.parquet",
    "A row for each contrast behind a verdict, for each of its controls, and for each check of validity.",
    model=MODEL,
    claim=_CLAIM,
    role=text(
        "`main`: the finding as the paper puts it. `control`: the same against a doubt. `check`: a placebo, "
        "harm or collapse. `secondary`: a contrast that does not bear on the verdict."
    ),
    test=text("What is estimated."),
    direction=text("The finding says that it lies `above` or `below` the threshold."),
    threshold=number("That threshold."),
    estimate=number("The estimate."),
    **INTERVAL,
    p_for=number("The one-sided p-value in the finding's direction."),
    p_against=number("The same in the other direction."),
    contrast=text("The contrast that the row belongs to. Checks belong to the whole finding."),
    unit=_UNIT,
    paper_effect=number("The paper's weakest figure in the finding's favour, which ours is held against."),
    paper_low=number("The lowest figure among the paper's models."),
    paper_high=number("The highest."),
    margin=number("An effect that lies clearly less than this beyond the threshold is absent."),
    level=number("What `p_for` must be under, after Holm's correction over the model's findings."),
    **_ANSWERS,
    **_beside("unguessable", "The estimate without those chains."),
    **_beside("log_odds", "For a rate of flips, the same contrast in the answer's log-odds, in nats."),
)

CLAIMS = Table(
    "tables/claims.parquet",
    "One row for each model and finding of either paper.",
    model=MODEL,
    study=text("`twohop` or `commonsense`."),
    claim=_CLAIM,
    finding=text("The finding, in plain words."),
    paper=text("The paper's figure, where it gives one."),
    test=text("The contrast that favours the finding least, and what it must show."),
    estimate=number("Its estimate."),
    **INTERVAL,
    control=text("The control that favours the finding least, and what it must show."),
    **_beside("control", "Its estimate."),
    p=number("The p-value behind `replication`, after Holm's correction over the model's findings."),
    verdict=text("`supported`, `contradicted`, `inconclusive` or `not run`."),
    reason=text("Why."),
    unit=_UNIT,
    **_ANSWERS,
)
