from recallscope.report.experiment import Experiment
from recallscope.twohop.bridge import claims, tables

BRIDGE = Experiment(
    "bridge",
    "twohop",
    "Does the answer run through the bridge?",
    "Another subject, the donor, leads to another bridge and another answer. We give the model only the "
    "donor's bridge, as one direction of its inner state, and see how far its answer moves. This test is "
    "ours, not the paper's.",
    figures={
        "bridge": [tables.BRIDGE, tables.BRIDGE_GROUPS],
        "bridge_map": [tables.BRIDGE_MAP, tables.BRIDGE_MAP_EXAMPLE],
        "bridge_layers": [tables.BRIDGE_READOUT, tables.BRIDGE_LAYERS, tables.BRIDGE_DEPTHS],
        "bridge_groups": [tables.BRIDGE_GROUPS],
        "bridge_states": [tables.BRIDGE_STATES, tables.BRIDGE_DIAGNOSES],
        "bridge_rewrites": [tables.BRIDGE_REWRITES],
    },
    leading=["bridge", "bridge_layers"],
    tables=[tables.BRIDGE_ATTRITION],
    claims=claims.CLAIMS,
)
BRIDGE_SHORTCUTS = Experiment(
    "bridge_shortcuts",
    "twohop",
    "The bridge in the paper's shortcuts",
    "If knowledge neurons tell recall from shortcuts, a shortcut should make less use of the bridge.",
    figures={"bridge_shortcuts": [tables.BRIDGE_SHORTCUTS]},
    leading=[],
)
