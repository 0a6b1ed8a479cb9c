"""What each test says of models whose mechanism is known."""

from recallscope.tables.schema import INTERVAL, Table, flag, number, text

_TEST = text("The test. docs/calibration.md says how each is read.")
_TESTBED = text("The model.")
_VERDICT = text("For `bridge_alone`: the verdict that the testbed gets on that finding.")
TESTBEDS = Table(
    "twohop/testbeds/{testbed}.parquet",
    "Each test's reading of each of a testbed's chains.",
    test=_TEST,
    testbed=_TESTBED,
    chain_id=text("The chain's subject and relations."),
    bridge_id=text("Its bridge."),
    donor_bridge_id=text("Its donor's bridge, if it has a donor."),
    truth=flag("What a faultless test would say: for most, whether the answer runs through the bridge."),
    says=flag("What this test says."),
    effect=number("A path's effect in nats. For other tests, `says` as 1 or 0."),
    total=number("A path's total in nats. For other tests, 1."),
    verdict=_VERDICT,
)
CALIBRATION = Table(
    "tables/calibration.parquet",
    "The two-hop tests on small models whose mechanism is known.",
    test=_TEST,
    testbed=_TESTBED,
    truth=number("The share of these chains for which a faultless test would say yes."),
    found=number("What the test gives: a path's share of the total, or else the share of chains with a yes."),
    **INTERVAL,
    right=number("The share of the chains of which the test says what is true."),
    verdict=_VERDICT,
)
