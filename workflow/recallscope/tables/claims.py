"""The papers' findings, and what this run says of each."""

from recallscope.tables.schema import INTERVAL, MODEL, Table, number, text

_CLAIM = text("The finding's short name.")

CLAIM_TESTS = Table(
    "tables/claim_tests.parquet",
    "The comparisons behind each verdict.",
    model=MODEL,
    claim=_CLAIM,
    role=text("`main`: the finding as the paper puts it. `control`: the same against a doubt."),
    test=text("What is estimated."),
    direction=text("The finding says that it lies `above` or `below` the threshold."),
    threshold=number("That threshold."),
    estimate=number("The estimate."),
    **INTERVAL,
    p_for=number("The one-sided p-value in the finding's direction."),
    p_against=number("The same in the other direction."),
)

CLAIMS = Table(
    "tables/claims.parquet",
    "One row for each model and finding of either paper.",
    model=MODEL,
    study=text("`twohop` or `commonsense`."),
    claim=_CLAIM,
    finding=text("The finding, in plain words."),
    paper=text("The paper's figure, where it gives one."),
    test=text("The main comparison that favours the finding least, and what it must show."),
    estimate=number("Its estimate."),
    **INTERVAL,
    control=text("The control that favours the finding least, and what it must show."),
    control_estimate=number("Its estimate."),
    control_low=number("Lower end of its 95% interval."),
    control_high=number("Upper end of its 95% interval."),
    control_n=INTERVAL["n"],
    p=number("The p-value of the weakest comparison, after Holm's correction over the table."),
    verdict=text("`supported`, `contradicted`, `inconclusive` or `not run`."),
    reason=text("Why."),
)
