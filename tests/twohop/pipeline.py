"""The two-hop study at the size of the tests."""

from types import SimpleNamespace

from recallscope.config.twohop import TwoHop
from recallscope.twohop.asking import in_memory
from recallscope.twohop.pipeline import STEPS, run_steps

SETTINGS = TwoHop.model_validate({"prompts": {"shots": 1, "answer_tokens": 3, "reasoning_tokens": 4}})


def run_study(model, chains, facts, questions, stores=in_memory, prompting="no_cot", known=None):
    """`known` replaces the filter's answers, for models that know nothing."""
    only = {"promptings": [prompting]}
    changes = only | {"conflicts": only, "interventions": {"control_promptings": [prompting]}}
    settings = TwoHop.model_validate(changes | {"prompts": SETTINGS.prompts, "placebos": {"passwords": 1}})
    tables = {"chains": chains, "facts": facts, "questions": questions, "knowledge": known}
    steps = [name for name in STEPS if known is None or name != "ask_facts"]
    return SimpleNamespace(**run_steps(model, settings, tables, steps, stores=stores))
