import numpy as np
import pandas as pd
import pytest

from recallscope.config.twohop import Cohort, Prompts, Score, Selection
from recallscope.errors import RecallscopeError
from recallscope.model.generation import Request, next_log_odds
from recallscope.model.neurons import Edit
from recallscope.twohop.asking import Answered, Ask, Asker
from recallscope.twohop.demonstrations import Demonstration, read_demonstrations
from recallscope.twohop.fact_pool import Fact
from recallscope.twohop.filter.cohort import choose_cohort
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.neurons.locate import _plan
from recallscope.twohop.neurons.selection import knowledge_neurons, select
from recallscope.twohop.neurons.tables import ATTRIBUTIONS
from recallscope.twohop.scores.kn_score import score_rows
from recallscope.twohop.shortcuts.classes import classify, recall_ratios
from tests.model.test_generation import plain_pass
from tests.twohop.pipeline import SETTINGS, run_study
from tests.twohop.planted import HOLDS, planted_data


def knowing(model, unknown=()):
    """Filter answers in which each unknown fact has one right paraphrase of four, and the others two."""
    _, _, questions = planted_data()
    right = questions.paraphrase < np.where(questions.fact_id.isin(unknown), 1, 2)
    rows = questions.drop(columns="author").assign(
        model=model, reply=" " + questions.fact_id.map(HOLDS), right=right, cut_off=False, collapsed=False
    )
    return KNOWLEDGE.frame(rows)


@pytest.mark.filterwarnings("ignore:.*a norm follows each MLP")
def test_the_study_runs_on_every_family(model, family):
    chains, facts, questions = planted_data()
    facts = facts[facts.fact_id.isin(["town0", "town1", "land0", "land1"])]
    known = knowing(model.name).assign(right=True).query("paraphrase < 3")
    prompting = "few_shot" if family in ("llama2", "gemma2", "gpt2") else "zero_shot"
    tables = run_study(model, chains[:2], facts, questions, prompting=prompting, known=known)
    for row in tables.answers.itertuples():
        assert "".join(row.tokens).strip().startswith(f"tongueof landof {row.chain_id} ?")
        assert len(row.hop1_gate) == len(row.hop2_gate) == len(row.tokens)
    unchanged = tables.edited[tables.edited.neurons == "unchanged"].merge(tables.answers, on="chain_id")
    assert len(unchanged) == 2
    assert unchanged.reply_x.equals(unchanged.reply_y)


def test_edits_and_scores_start_after_the_examples_and_the_context(model):
    ask = Ask("Who wrote it?", "Question: is a word.", edited=((0, 1),), factor=2)
    spans = ("question", "prompt", "generated")
    requests = [Asker(model, SETTINGS.prompts, "no_cot", span=span).request(ask) for span in spans]
    tokens, question = requests[0].tokens, requests[0].watch_start
    assert model.decode(tokens[question:]).strip().startswith("Who wrote it?")
    assert [request.edit.start for request in requests] == [question, 0, len(tokens) - 1]


def test_log_odds_equal_a_plain_edited_pass(model, plain):
    tokens, edit = tuple(model.encode("What is the capital of Japan?")), Edit(((0, 3), (2, 9)), 5.0, 3)
    p = plain_pass(plain, tokens, edit)[0][-1].softmax(-1)[17]
    assert next_log_odds(model, [Request(tokens, edit)], [17]) == pytest.approx([float(p.logit())], abs=1e-4)


def test_each_rule_for_positions(tiny):
    model = tiny("gpt2")
    reply = model.encode(" in France the old Tokyo no")
    words = model.token_texts(reply)
    assert words == [" in", " France", " the", " old", " Tokyo", " no"]
    # Two positions of question, then the one before each of those tokens, then the last.
    series = np.array([1, 2, 3, 9, 4, 5, 8, 6, 7], np.float32)
    answered = Answered("", "", False, reply, 0, np.stack([series, -series])[..., None])
    gate, product = score_rows(model, answered, {(2, "own"): ((0, 0),)}, ["France"], ["Tokyo"], slice(1))
    assert [gate[key] for key in ("max", "strict", "before_answer", "last_prompt", "mean")] == [9, 1, 9, 3, 5]
    assert (product["neuron"], product["max"]) == ("product", -1)
    (gate, _) = score_rows(model, answered, {(1, "own"): ((0, 0),)}, ["France"], ["Tokyo"])
    assert gate["before_answer"] == 3
    (gate, _) = score_rows(model, answered, {(2, "own"): ((0, 0),)}, [], ["France"])
    assert (gate["strict"], gate["before_answer"]) == (2, 3)


def test_the_strict_score_runs_from_the_subject_to_the_end_of_the_question(model):
    asker, ask = (
        Asker(model, SETTINGS.prompts, "few_shot"),
        Ask("What is the capital of Japan?", "Japan is far."),
    )
    request = asker.request(ask)
    start, _ = Fact("", "Japan", "", "", "", "", (), "").subject_span(ask.question)
    tokens = request.tokens[request.watch_start :][asker.question_positions(ask, start)]
    assert model.decode(tokens).strip() == "Japan?"


def test_the_strict_score_takes_every_byte_of_the_last_character(tiny):
    asker, ask = Asker(tiny("llama3"), SETTINGS.prompts, "no_cot"), Ask("Where is Łódź")
    request = asker.request(ask)
    tokens = request.tokens[request.watch_start :][asker.question_positions(ask, 9)]
    assert asker.model.decode(tokens).strip() == "Łódź"


def test_the_answer_is_attributed_as_the_model_spells_it():
    replies = [" The United States.", " usa", " Canada", " It is the United States of America"]
    table = pd.DataFrame({"paraphrase": range(4), "question": list("abcd"), "reply": replies})
    table["right"] = [True, True, False, True]
    names = ["United States", "USA", "United States of America"]
    assert sorted((cloze.lead, cloze.spelling) for _, cloze in _plan(table, names, True, 0)) == [
        ("", " usa"),
        (" It is the", " United States of America"),
        (" The", " United States"),
    ]
    every = _plan(table, names, False, 0)
    assert len(every) == 4
    assert every[0][0] != 2


def test_selection_needs_the_threshold_the_share_and_two_paraphrases():
    scores = [{1: 1.0, 2: 0.21, 3: 0.9}, {1: 0.5, 2: 0.11, 4: 0.09}, {1: 0.1, 4: 0.01}, {4: 1.0}, {3: 1.0}]
    common = {"model": "m", "fact_id": "f", "question": "", "spelling": "", "probability": 1.0}
    common |= {"gaps": [], "left_out": []}
    table = ATTRIBUTIONS.frame(
        common
        | {"paraphrase": index, "held_back": index == 4, "top": max(row.values()), "layers": [0] * len(row)}
        | {"neurons": list(row), "scores": list(row.values())}
        for index, row in enumerate(scores)
    )
    assert select(table, 0.2, 0.2) == {"f": [(0, 1), (0, 2)]}
    assert select(table, 0.2, 0.5) == select(table, 0.3, 0.2) == {"f": [(0, 1)]}
    assert select(table, 0.15, 0.2) == {"f": [(0, 1), (0, 2), (0, 4)]}


def test_a_top_score_far_below_its_layers_completeness_gap_is_counted():
    common = {"model": "m", "fact_id": "f", "question": "", "spelling": "", "probability": 1.0, "top": 0.5}
    common |= {"layers": [0, 1], "neurons": [7, 7], "gaps": [-1.1, 0.9], "left_out": []}
    table = ATTRIBUTIONS.frame(
        common | {"paraphrase": index, "held_back": index == 0, "scores": scores}
        for index, scores in enumerate([[0.5, 0.2], [0.5, 0.2], [0.2, 0.5], [0.2, 0.5], [0.2, 0.5]])
    )
    assert knowledge_neurons(table, Selection())[0]["unconverged"] == 0.25


def test_the_cohort_counts_what_each_step_removes():
    chains = planted_data()[0]
    knowledge = pd.concat([knowing("a", ["town1", "land2"]), knowing("b", ["land3"])])
    shown = [Demonstration(question="?", thoughts=["."], answer="x", entities=["the Land0"])]
    cohort, steps = choose_cohort("a", chains, knowledge, shown, 0.5, Cohort(size=1), 0)
    assert [(step["removed"], step["left"]) for step in steps] == [(1, 5), (1, 4), (1, 3), (1, 2), (1, 1)]
    larger = choose_cohort("a", chains[::-1], knowledge, shown, 0.5, Cohort(size=None), 0)[0]
    assert set(larger.chain_id) == {"town4", "town5"}
    assert larger.chain_id.iloc[0] == cohort.chain_id.iloc[0]


def test_a_cohort_spread_over_bridges_takes_each_once_and_varies_the_answers():
    chains = planted_data()[0].assign(bridge_id=list("aaabcd"), answer=list("xxxxxy"))

    def chosen(size, spread, seed):
        return choose_cohort("a", chains, knowing("a", []), [], 0.5, Cohort(size=size, spread=spread), seed)[
            0
        ]

    assert all(chosen(4, "bridges", seed).bridge_id.nunique() == 4 for seed in range(8))
    assert all(set(chosen(2, "bridges", seed).answer) == {"x", "y"} for seed in range(8))
    assert any(chosen(4, "relations", seed).bridge_id.nunique() < 4 for seed in range(8))


def test_chains_that_were_not_asked_are_not_counted_as_unknown():
    cohort, steps = choose_cohort(
        "a", planted_data()[0], knowing("a", ["town1"]), [], 0.5, Cohort(), 0, asked=3
    )
    assert set(cohort.chain_id) == {"town0", "town2"}
    assert [(step["step"], step["removed"]) for step in steps if step["removed"]] == [
        ("not put to this model", 3),
        ("first hop not known", 1),
    ]


def test_a_filter_that_keeps_nothing_names_the_step_and_the_remedy():
    with pytest.raises(RecallscopeError, match=r"second hop not known: 6\).*known_share"):
        choose_cohort(
            "a", planted_data()[0], knowing("a", [f"land{i}" for i in range(6)]), [], 0.5, Cohort(), 0
        )


def test_a_class_is_missing_where_a_baseline_is_not_positive():
    def table(values):
        rows = [(chain, hop, score) for chain, both in values.items() for hop, score in enumerate(both, 1)]
        return pd.DataFrame(rows, columns=["chain_id", "hop", "max"]).assign(
            model="m", neurons="own", neuron="gate"
        )

    scores = table({"a": (0.8, 0.7), "b": (0.1, 3), "c": (-1, 1), "d": (1,)}).assign(prompting="no_cot")
    baselines = table({"a": (1, 1), "b": (1, 2), "c": (-1, 1), "d": (1,)})
    answers = scores[["model", "prompting", "chain_id"]].drop_duplicates()
    classes = classify(recall_ratios(answers, scores, baselines, Score()), 0.8).recalled
    assert classes.fillna("missing").tolist() == ["TF", "FT", "missing", "missing"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_demonstrations_keep_their_text(tmp_path, encoding):
    path = tmp_path / "examples.yaml"
    path.write_text(
        "- question: Où?\r\n  thoughts: [NO]\r\n  answer: 007\r\n  entities: [1984]\r\n", encoding
    )
    (example,) = read_demonstrations(Prompts(demonstrations=str(path), shots=1))
    assert example == Demonstration(question="Où?", thoughts=["NO"], answer="007", entities=["1984"])
    with pytest.raises(RecallscopeError, match=r"shots is 2, but .* has 1"):
        read_demonstrations(Prompts(demonstrations=str(path), shots=2))
    path.write_text("- question: Who?\n  answer: x\n")
    with pytest.raises(RecallscopeError, match="example 1, thoughts: Field required"):
        read_demonstrations(Prompts(demonstrations=str(path), shots=1))
