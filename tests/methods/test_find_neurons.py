import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from recallscope import RecallscopeError, attribute, find_neurons
from recallscope.config.twohop import Locate, Prompts, Selection
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.neurons.locate import locate_facts
from recallscope.twohop.neurons.selection import knowledge_neurons, pairs
from recallscope.twohop.neurons.tables import ATTRIBUTIONS
from tests.methods import hooks
from tests.methods.hooks import OTHER, PROMPT
from tests.twohop.planted import PLANTED

pytestmark = pytest.mark.filterwarnings("ignore:.*(a norm follows each MLP|probability|converged)")
PROMPTS = [PROMPT, OTHER, "The river runs through"]


def named(table):
    return sorted(zip(table.layer, table.neuron, strict=True))


@pytest.mark.parametrize("prompts", ["landof town2 :", ["landof town2 :", "so landof town2 ? :"]])
def test_a_planted_fact_is_found_without_its_decoys(planted, prompts):
    assert named(find_neurons(planted, prompts, " land2")) == PLANTED["town2"]


def test_the_table_equals_the_papers_rule_on_plain_hooks(model, plain):
    asked = [model.encode_answer(prompt, " the") for prompt in PROMPTS]
    each = [hooks.attribution(plain, tokens, target) for tokens, (target,) in asked]
    scores, activations = (torch.stack(part) for part in zip(*each, strict=True))
    votes = sum(one > 0.2 * one.max() for one in scores)
    found = find_neurons(model, PROMPTS, " the", keep_unconverged=True)
    assert named(found) == [tuple(pair) for pair in (votes >= 2).nonzero().tolist()] != []
    assert found.score.is_monotonic_decreasing
    at = found.layer.tolist(), found.neuron.tolist()
    for column, expected in [
        ("score", scores.mean(0)),
        ("activation", activations.mean(0)),
        ("share", votes / 3),
    ]:
        assert_close(torch.tensor(found[column].tolist()), expected[at], rtol=0.03, atol=1e-6)


def test_the_workflow_picks_the_same_neurons(model):
    asker = Asker(model, Prompts(shots=1), "no_cot")
    facts = pd.DataFrame({"fact_id": ["fact"], "answers": [["Tokyo"]]})
    questions = ["What is the capital of Japan?", "Which town?", "Where was the author born?", "Where?"]
    asked = {"model": model.name, "fact_id": "fact", "reply": " Tokyo", "right": True}
    knowledge = pd.DataFrame([asked | {"paraphrase": n, "question": q} for n, q in enumerate(questions)])
    attributions = ATTRIBUTIONS.frame(locate_facts(asker, facts, knowledge, Locate(), 0)[0])
    (theirs,) = pd.DataFrame(knowledge_neurons(attributions, Selection())).itertuples()
    prompts = [
        asker.prompt(Ask(question)).text for question in attributions.question[~attributions.held_back]
    ]
    assert named(find_neurons(model, prompts, " Tokyo")) == list(pairs(theirs)) != []


def test_unconverged_layers_are_left_out_unless_kept(tiny, monkeypatch):
    model = tiny("llama3")
    monkeypatch.setattr("recallscope.methods.attribution._unconverged", lambda *_: (0,))
    found = find_neurons(model, PROMPTS, " the", top=1000)
    assert (found.attrs["left_out"], set(found.layer)) == ([0], {1, 2})
    kept = find_neurons(model, PROMPTS, " the", top=1000, keep_unconverged=True, skip_layers=[2])
    assert (kept.attrs["left_out"], set(kept.layer)) == ([2], {0, 1})


def test_top_gives_the_highest_scores_and_a_repeated_prompt_counts_once(tiny):
    model = tiny("qwen2")
    mean = sum(attribute(model, prompt, " the") for prompt in PROMPTS[:2]) / 2
    with torch.inference_mode():
        found = find_neurons(model, iter([PROMPT, OTHER, PROMPT]), " the", top=7, keep_unconverged=True)
    assert (found.layer * model.neurons + found.neuron).tolist() == mean.ravel().topk(7).indices.tolist()


def test_an_answer_that_the_model_does_not_give_is_pointed_out(planted):
    with pytest.warns(UserWarning, match="below 1% after 1 of the prompts"):
        found = find_neurons(planted, ["landof town2 :", "landof town3 :"], " land2", sharing=0.9)
    assert found.empty
    assert list(found) == ["layer", "neuron", "score", "activation", "share"]
    assert found.attrs["probabilities"]["landof town2 :"] > 0.9


@pytest.mark.parametrize(
    ("prompts", "answer", "options", "message"),
    [
        ([], " the", {}, "one or more"),
        (None, " the", {}, r"`prompts\[0\]` must be text"),
        ([PROMPT, ""], " the", {}, r"`prompts\[1\]` must be text that is not empty"),
        ("x " * 5000, " the", {}, "do not fit"),
        (PROMPT, "", {}, "`answer` must be text"),
        (PROMPT, [" the"], {}, "`answer` must be text"),
        (PROMPT, " the", {"localizer": "masks"}, "no localizer 'masks', only integrated_gradients, contrast"),
        (PROMPT, " the", {"top": 0}, "`top`"),
        (PROMPT, " the", {"threshold": 20}, "`threshold`.*less than.* 1, but is 20"),
        (PROMPT, " the", {"skip_layers": 0}, "`skip_layers`"),
        (PROMPT, " the", {"skip_layers": [3]}, "layers 0 to 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_argument_is_explained_in_one_line(tiny, prompts, answer, options, message):
    with pytest.raises(RecallscopeError, match=message) as raised:
        find_neurons(tiny("qwen2"), prompts, answer, **options)
    assert "\n" not in str(raised.value)
