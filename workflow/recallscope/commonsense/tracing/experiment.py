from recallscope.commonsense.tracing import claims, tables
from recallscope.report.experiment import Experiment

STAGES = Experiment(
    "stages",
    "commonsense",
    "The stages of recall",
    "The paper's account in one figure, and the items that it rests on.",
    figures={
        "stages": [tables.STAGES, tables.STAGE_PLACEBOS],
        "trace_attrition": [tables.ATTRITION],
        "failures": [tables.OUTCOMES, tables.FAILURES],
    },
    leading=["stages"],
    claims=claims.CLAIMS,
)

LENS = Experiment(
    "lens",
    "commonsense",
    "What each layer holds",
    "Five places in the text, from the concept to the response.",
    figures={
        "lens_concept": [tables.LENS],
        "lens_question_end": [tables.LENS],
        "lens_attribute": [tables.LENS],
        "lens_connective": [tables.LENS],
        "lens_response": [tables.LENS],
    },
    leading=[],
)

HEADS = Experiment(
    "heads",
    "commonsense",
    "Which heads do the work",
    "The key heads are those whose patching harms the prediction most.",
    figures={
        "heads": [tables.HEADS, tables.STABILITY],
        "knockout": [tables.KNOCKOUT],
        "head_attention": [tables.HEAD_ATTENTION],
        "head_attention_example": [],
        "head_projections": [tables.HEAD_PROJECTIONS],
        "backtrace": [tables.BACKTRACE],
        "backtrace_example": [],
    },
    leading=["heads"],
)
