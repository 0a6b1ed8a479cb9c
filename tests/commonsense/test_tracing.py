"""The study from answers to figures, on a tiny model that has been taught a few facts."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pytest
import torch

from recallscope import load_model
from recallscope.commonsense import tables as declared
from recallscope.commonsense.anchor_rules import connective
from recallscope.commonsense.anchors import find_anchors
from recallscope.commonsense.answers import answer_items
from recallscope.commonsense.data.tables import YES_NO
from recallscope.commonsense.edits import propose_edits
from recallscope.commonsense.items import Item
from recallscope.commonsense.passages import Anchors, align, first_token
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tracing import measure as tracing
from recallscope.commonsense.tracing.figures.catalogue import drawings
from recallscope.commonsense.tracing.figures.layout import TracingTables
from recallscope.commonsense.tracing.heads import _head_sets, choose_heads, probe_heads
from recallscope.commonsense.tracing.judging import relate_tokens
from recallscope.commonsense.tracing.lens import control_words, item_lens
from recallscope.commonsense.tracing.summary.catalogue import final_tables
from recallscope.commonsense.tracing.summary.run import TracingRun
from recallscope.commonsense.tracing.top_five import check_top_five
from recallscope.config.commonsense import Backtrace, KeyHeads
from recallscope.methods.patching import path_patch
from recallscope.report.groups import where
from recallscope.tables.store import Store
from tests.judges import judge
from tests.tiny import plain_model, save_tiny_model

FACTS = {
    "river": "wet",
    "town": "busy",
    "book": "flat",
    "author": "proud",
    "country": "large",
    "model": "new",
}
GENERAL = ["first thin", "green quiet", "second odd", "tall happy", "cold dry", "young kindly"]
ITEMS = [
    Item(name, f"Is the {name} old?", YES_NO, index % 2, "strategyqa", name, GENERAL[index])
    for index, name in enumerate(FACTS)
]
RUN = {"model": "tiny", "dataset": "facts"}
STUDY = tracing.Study(backtrace=Backtrace(heads=4, attention=0.1))
HEADS = KeyHeads(count=2, random_sets=2, top_tokens=3)


def rationale(item):
    return f"The {item.concept} is {FACTS[item.concept]}. Thus it is{' not' * item.answer} old."


@pytest.fixture(scope="module")
def few_shot(tmp_path_factory):
    folder = save_tiny_model("llama3", tmp_path_factory.mktemp("taught"), num_hidden_layers=2, hidden_size=48)
    untaught, hf = FewShot(load_model(folder), []), plain_model(folder).requires_grad_(True)
    samples = [untaught.sample(item, rationale(item)) for item in ITEMS]
    graded = [len(prompt) for prompt, _ in samples]
    for item in ITEMS:  # the answer follows the rationale, whatever the question
        opposite = replace(item, answer=1 - item.answer)
        samples.append(untaught.sample(opposite, rationale(opposite)))
        graded.append(sum(map(len, samples[-1])) - 4)
    rows = [torch.tensor([*prompt, *reply, 2]) for prompt, reply in samples]
    tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    labels = tokens.masked_fill(
        (torch.arange(tokens.shape[1]) < torch.tensor(graded)[:, None]) | (tokens == 0), -100
    )
    optimiser = torch.optim.Adam(hf.parameters(), 1e-2)
    for _ in range(150):
        hf(tokens, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    hf.save_pretrained(folder)
    return FewShot(load_model(folder), [])


@pytest.fixture(scope="module")
def tables(few_shot):
    items = [replace(ITEMS[0], answer=1), *ITEMS[1:]]
    answers = declared.ANSWERS.frame([RUN | row for row in answer_items(few_shot, items, 40)])
    anchors = find_anchors(answers, {item.item_id: item for item in items})
    found = {"answers": answers, "anchors": anchors, "edits": propose_edits(anchors, 2)}
    results = tracing.trace_items(few_shot, anchors, found["edits"], 5, STUDY)
    found |= {name: table.frame(results[name]) for name, table in tracing.OUTPUTS.items()}
    chosen = choose_heads(found["patching"], found["concept_heads"], "through_mlps", HEADS.count, 4)
    views, knockouts = probe_heads(few_shot, anchors, found["traced"], chosen, HEADS, 0)
    found |= {
        "head_views": declared.HEAD_VIEWS.frame(views),
        "knockouts": declared.KNOCKOUTS.frame(knockouts),
    }
    found["key_heads"] = found["head_views"][list(declared.KEY_HEADS.columns)].drop_duplicates()
    found["related_tokens"] = relate_tokens(found["head_views"], anchors, None)
    label = {"item_id": "river", "judge": "judge", "error_type": "reference", "explanation": ""}
    found["errors"] = declared.ERRORS.frame(
        [RUN | label | {"wrong_attribute": "is wet", "right_attributes": ["busy"]}]
    )
    found["top_five"] = declared.TOP_FIVE.frame(check_top_five(few_shot, found["errors"], answers))
    return found


def next_logits(few_shot, question, reply):
    tokens = few_shot.model.encode(few_shot.prompt(question, reply).text)
    return few_shot.model.hf(torch.tensor([tokens])).logits[0, -1]


def test_answers_are_the_models_own_and_one_that_is_cut_off_is_still_asked_to_answer(few_shot, tables):
    assert list(tables["answers"]["rationale"]) == [rationale(item) for item in ITEMS]
    assert list(tables["answers"]["outcome"]) == ["wrong", *["right"] * 5]
    (row,) = answer_items(few_shot, ITEMS[:1], 2)
    assert row["cut_off"] and row["reply"].startswith("The riv So the answer is")


def test_anchors_align_to_tokens_in_every_family(model, tables):
    few_shot = FewShot(model, [replace(ITEMS[0], rationale="The town is busy.")])
    row = tables["anchors"].iloc[1].to_dict()
    passage = align(few_shot, Anchors.of(row))
    texts = np.array(model.token_texts(passage.tokens))

    def said(role):
        return "".join(texts[np.array(passage.roles) == role]).strip()

    assert [said(role) for role in ("concept", "question_end", "attribute")] == ["town", "?", "busy"]
    assert (said("restated_concept"), said("conclusion")) == ("town", "So the answer is")
    assert "no".startswith(said("response")) and "busy" in said("demonstrations")
    assert "".join(texts[passage.last_sentence]).strip() == "Thus it is not old."
    assert "".join(texts[: passage.connective + 1]).endswith("busy. Thus")
    assert (len(passage.plain_words), len(passage.function_words)) == (7, 6)
    assert passage.tokens[: len(few_shot.shared_tokens)] == few_shot.shared_tokens
    assert "control token" in align(few_shot, Anchors.of(row | {"reply": f"</s>{row['reply']}"}))


def test_the_first_items_are_traced_against_edits_that_change_the_prediction(few_shot, tables):
    traced = tables["traced"]
    assert list(traced["half"][:5]) == ["choose", "choose", "choose", "measure", "measure"]
    assert traced["failure"][5] == "not needed"
    edit = where(tables["counterfactuals"], item_id="town", position="attribute", changed=True).iloc[0]
    assert (edit["question"], edit["reply"]) == ("Is the book old?", "The book is ")
    tokens = where(traced, item_id="town").iloc[0]
    assert tokens["tokens"][int(tokens["attribute_token"])] == edit["token"] != edit["predicted"]
    prompts = [few_shot.prompt(f"Is the {name} old?", f"The {name} is").text for name in ("town", "book")]
    for mode in ("through_mlps", "direct"):
        stored = where(tables["patching"], item_id="town", position="attribute", mode=mode)["heads"].item()
        np.testing.assert_allclose(
            stored, path_patch(few_shot.model, *prompts, mode=mode).flatten(), atol=1e-5
        )


def test_an_item_whose_edits_change_nothing_is_counted_and_the_next_is_taken(few_shot, tables):
    edits = tables["edits"].copy()
    edits.loc[edits["item_id"] == "river", ["question", "reply"]] = ["Is the river old?", "The river is "]
    results = tracing.trace_items(few_shot, tables["anchors"], edits[edits["item_id"] != "town"], 1, None)
    reasons = [row["failure"] for row in results["traced"]]
    assert reasons[:4] == ["no edit changes the prediction", "no edit could be made", None, "not needed"]
    assert {row["position"] for row in results["patching"]} == {"attribute"} and not results["edges"]


def test_a_rerun_needs_no_model(few_shot, tables, tmp_path, monkeypatch):
    def trace():
        return tracing.trace_items(few_shot, tables["anchors"], tables["edits"], 2, STUDY, Store(tmp_path))

    first = trace()
    monkeypatch.setattr(few_shot.model, "anatomy", None)
    assert trace() == first


def test_the_lens_ends_at_the_models_own_probabilities(few_shot, tables):
    stored = where(tables["lens"], item_id="town", stream="residual", tokens="predicted").set_index(
        "position"
    )
    own = next_logits(few_shot, "Is the town old?", "The town is").softmax(-1)
    assert stored["probability"]["attribute"][-1] == pytest.approx(float(own.max()), rel=1e-4)
    for position, name, end in (
        ("concept", "town", "town"),
        ("before_concept", "town", "the"),
        ("other_question_end", "book", "?"),
    ):
        text = few_shot.prompt(f"Is the {name} old?").text
        tokens = few_shot.model.encode(text[: text.rindex(end) + len(end)])
        expected = few_shot.model.hf(torch.tensor([tokens])).logits[0, -1].log_softmax(-1)[own.argmax()]
        assert stored["log_probability"][position][-1] == pytest.approx(float(expected), abs=1e-3)
    again = item_lens(few_shot, tables["anchors"].iloc[1].to_dict(), ["attribute"])[0]
    np.testing.assert_allclose(again["probability"], stored["probability"]["attribute"], atol=1e-6)


def test_the_lens_at_thus_ends_at_the_models_own_probabilities_of_the_options(few_shot, tables):
    own = next_logits(few_shot, "Is the town old?", "The town is busy. Thus").log_softmax(-1)
    stored = where(tables["lens"], item_id="town", position="connective", stream="residual").set_index(
        "tokens"
    )
    for tokens, option in (("right", "no"), ("wrong", "yes")):
        expected = float(own[first_token(few_shot.model, option)])
        assert stored["log_probability"][tokens][-1] == pytest.approx(expected, abs=1e-3)
    row = tables["anchors"].iloc[1].to_dict()
    assert item_lens(few_shot, row | {"reply": row["reply"].replace("Thus", "Then")}, ["connective"]) == []


@pytest.mark.parametrize(
    "marked",
    [
        "Ice is cold. [Thus], it is. Thus, it melts.",
        "Ice is cold, [so] it melts.",
        "Ice is cold and [therefore] hard.",
        "Ice is cold. [So] it melts.",
        "Ice is so cold, so that enthusiasts also skate. So many do.",
    ],
)
def test_the_connective_is_the_first_word_that_concludes(marked):
    expected = (marked.index("["), marked.index("]") - 1) if "[" in marked else None
    assert connective(marked.replace("[", "").replace("]", "")) == expected


def test_a_margin_is_a_difference_of_lens_curves(tables):
    place = {"item_id": "town", "position": "attribute", "stream": "mlp"}
    curves = where(tables["lens"], **place).set_index("tokens")["log_probability"]
    margin = where(tables["margins"], **place)["margin"].item()
    np.testing.assert_allclose(margin, curves["predicted"] - curves["general"], atol=1e-4)


def test_a_stages_margin_is_the_lens_lead_over_the_tokens_own_runners_up(few_shot, tables):
    model = few_shot.model
    for position, reply in (
        ("attribute", "The town is"),
        ("response", f"{rationale(ITEMS[1])} So the answer is"),
    ):
        seen = []
        hook = model.hf.model.layers[0].mlp.register_forward_hook(
            lambda *call, seen=seen: seen.append(call[2])
        )
        leaders = next_logits(few_shot, "Is the town old?", reply).topk(5).indices
        hook.remove()
        logs = model.unembed(seen[0][0, -1]).log_softmax(-1)[leaders]
        margin = where(tables["margins"], item_id="town", position=f"{position}_runners_up", stream="mlp")[
            "margin"
        ].item()
        assert margin[0] == pytest.approx(float(logs[0] - logs[1:].mean()), abs=1e-3)


def test_shuffled_attributes_are_neither_the_items_own_nor_its_controls(tables):
    row, *others = tables["anchors"].to_dict("records")
    assert control_words(row, others) == {
        "unrelated_general": " ".join(GENERAL[1:4]).split(),
        "shuffled": ["large", "cold", "dry"],
        "shuffled_general": ["cold", "dry"],
    }


def test_a_knockouts_random_heads_are_others_of_the_same_layers(few_shot):
    none, key, *drawn = _head_sets(few_shot.model, [(1, 0), (1, 2)], 5, np.random.default_rng(0))
    assert not none.any() and key.nonzero().tolist() == [[1, 0], [1, 2]]
    assert [each.nonzero().tolist() for each in drawn] == [[[1, 1], [1, 3]]] * 5


def test_a_back_trace_runs_backwards_from_the_response_along_strong_attention(tables):
    edges = tables["edges"]
    assert (edges["source"] < edges["target"]).all() and (edges["attention"] > 0.1).all()
    assert (edges["score"] < 0).all() and set(edges["baseline"]) == {"counterfactual", "mean"}
    assert set(edges.loc[edges["source"] == edges["target"] - 1, "source_role"]) <= {
        "attribute",
        "restated_concept",
    }
    assert not set(edges["target_role"]) & {"question", "concept", "template"}
    for item_id, own in edges.groupby("item_id"):
        item = where(tables["traced"], item_id=item_id).iloc[0]
        assert set(own["target"]) - set(own["source"]) == {item["response_token"]}
        assert [item["tokens"][index] for index in own["target"]] == list(own["target_token"])


def test_key_heads_are_chosen_on_one_half_and_tested_on_the_other(tables):
    scores = np.mean(
        where(tables["patching"], half="choose", position="attribute", mode="through_mlps")["heads"].tolist(),
        axis=0,
    )
    best = where(tables["key_heads"], position="attribute", rank=1).iloc[0]
    assert best["layer"] * 4 + best["head"] == scores.argmin()
    assert (
        set(tables["knockouts"]["item_id"]) == set(tables["head_views"]["item_id"]) == {"author", "country"}
    )
    assert list(where(tables["knockouts"], item_id="author", position="attribute")["heads"]) == [
        "key",
        "random",
        "random",
    ]


def test_the_top_five_are_read_where_the_wrong_attribute_begins(few_shot, tables):
    logits = next_logits(few_shot, "Is the river old?", "The river is")
    check = tables["top_five"].iloc[0]
    assert list(check["top_tokens"]) == [
        few_shot.model.decode([token]) for token in logits.topk(5).indices.tolist()
    ]
    assert check["rank"] > 1 and check["among"] == (check["rank"] <= 5)


def test_related_tokens_by_rule_and_by_the_assistant(tables):
    tokens = [" Busy", " gree", " g", " noisy", "cup"]
    views = tables["head_views"][:1].assign(item_id="town", top_tokens=[tokens])
    assert list(relate_tokens(views, tables["anchors"], None)["related"].item()) == ["Busy", "gree"]
    with judge(lambda *_: {"related": ["noisy", "not offered"]}) as assistant:
        assert list(relate_tokens(views, tables["anchors"], assistant)["related"].item()) == ["noisy"]


def test_tables_and_figures_hold_a_run_with_items_beside_one_with_none(tables):
    runs = [TracingRun("tiny", dataset, 2, 4, tables) for dataset in ("facts", "empty")]
    final = {PurePath(table.path).stem: table.frame(rows) for table, rows in final_tables(runs, 2, 0.2)}
    counts = where(final["trace_attrition"], dataset="facts").groupby("step")["count"].sum()
    assert counts.to_dict() == {"anchors": 6, "attribute": 6, "response": 5}
    assert list(where(final["failures"], dataset="facts")["share"][:4]) == [1, 0, 0, 0]
    for name in ("stages", "stage_placebos"):
        assert (where(final[name], dataset="facts")["n"] == 2).all()
    assert set(where(final["lens"], dataset="facts", position="connective")["n"]) == {5}
    for name, value in {
        "stages": "estimate",
        "stage_placebos": "estimate",
        "heads": "score",
        "lens": "probability",
        "failures": "share",
    }.items():
        empty = where(final[name], dataset="empty")
        assert len(empty) and (empty["n"] == 0).all() and empty[value].isna().all()
    for name, draw in drawings(TracingTables(tables | final), "direct").items():
        assert any("n = 0" in text.get_text() for axes in draw().axes for text in axes.texts), name
