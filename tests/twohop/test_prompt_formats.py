"""Cloze prompts, reasoning models, and users' own wording. The chat templates here are model-written."""

import logging
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

from recallscope import RecallscopeError, load_model
from recallscope.commonsense.items import Item
from recallscope.commonsense.passages import Text
from recallscope.commonsense.prompts import FewShot
from recallscope.config.dataset import Writing
from recallscope.config.twohop import Prompts, TwoHop
from recallscope.config.wording import read_wording
from recallscope.model import generation
from recallscope.model.prompts import format_in_words
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.bridge.rewrites import rewrite_bridges
from recallscope.twohop.clozes import gets_clozes
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition, Relation
from recallscope.twohop.data.tables import CHAINS, CLOZES, FACTS, QUESTIONS
from recallscope.twohop.grader import Grader
from recallscope.twohop.pipeline import run_steps
from tests.methods import hooks
from tests.model.test_generation import plain_pass
from tests.tiny import plain_model, save_tiny_model, tiny_tokenizer
from tests.twohop.test_questions import chain, written

GERMAN = str(Path(__file__).with_name("german.yaml"))
SHORT = Prompts(shots=1, answer_tokens=3, reasoning_tokens=3, thinking_tokens=6)
_TURNS = "{% for m in messages %}<turn>{{ m.role }}\n{{ m.content.split('</think>')[-1] }}</s>\n{% endfor %}"
TEMPLATES = {
    "switch": _TURNS + "{% if add_generation_prompt %}<turn>assistant\n"
    "{% if not enable_thinking %}<think>\n\n</think>\n\n{% endif %}{% endif %}",
    "always": _TURNS + "{% if add_generation_prompt %}<turn>assistant\n<think>\n{% endif %}",
    "channels": "{% for m in messages %}{% if m.thinking %}<|start|>assistant<|channel|>analysis<|message|>"
    "{{ m.thinking }}<|end|>{% endif %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final"
    "{% endif %}<|message|>{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant{% endif %}",
}
THINKS = {
    "switch": ("Who?</s>\n<turn>assistant\n<think>\n", "\n</think>", "\n</think>\n\nAnswer:"),
    "always": ("Who?</s>\n<turn>assistant\n<think>\n", "\n</think>", "\n</think>\n\nAnswer:"),
    "channels": (
        "Who?<|end|><|start|>assistant<|channel|>analysis<|message|>",
        "<|end|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>Answer:",
    ),
}
"""How the prompt ends, how the model ends its thinking, and what then leads to the answer."""


@pytest.fixture(scope="module")
def reasoners(tmp_path_factory):
    """One style spells its markers in several tokens, and the others have a token for each."""
    folders = {}
    for style, template in TEMPLATES.items():
        folders[style] = save_tiny_model("llama3", tmp_path_factory.mktemp(style), vocab_size=408)
        tokenizer = tiny_tokenizer("llama3")
        marks = {"switch": ["<think>", "</think>"], "channels": ["<|start|>", "<|end|>", "<|channel|>"]}
        tokenizer.add_tokens(marks.get(style, []), special_tokens=style == "channels")
        tokenizer.chat_template = template
        tokenizer.save_pretrained(folders[style])
    return folders


@pytest.mark.parametrize("style", TEMPLATES)
def test_a_model_thinks_in_its_own_way_and_only_what_follows_is_the_answer(reasoners, style, monkeypatch):
    model, (ending, end, closing) = load_model(reasoners[style]), THINKS[style]
    asker = Asker(model, Prompts(thinking_tokens=30), "thinking")
    prompt = asker.prompt(Ask("Who?", "It is so."))
    assert prompt.text[prompt.user_start :] == ending
    script = iter([token for part in (" France or no", end, " Tokyo\n") for token in model.encode(part)[1:]])
    monkeypatch.setattr(generation, "_choose", lambda *_: [next(script)])
    (reply,) = asker.ask([Ask("Who?")], "it")
    assert (reply.reasoning, reply.answer, reply.cut_off) == ("France or no", " Tokyo", False)
    assert model.decode(reply.tokens) == f" France or no{closing} Tokyo\n"
    assert [format_in_words(model, on).split()[-1] for on in (True, False)] == ["on", "off"]


@pytest.mark.parametrize("style", TEMPLATES)
def test_scores_and_edits_cover_the_thinking_and_its_budget_is_kept(reasoners, style):
    model, plain, neurons = load_model(reasoners[style]), plain_model(reasoners[style]), ((0, 3), (1, 7))
    asker = Asker(model, SHORT, "thinking")
    asks = [Ask("Who?", watch=(neurons,)), Ask("Who?", edited=neurons, factor=40.0)]
    (watched, edited), request = asker.ask(asks, "them"), asker.request(asks[0])
    thought = hooks.reply(plain, list(request.tokens), 6, neurons, 40.0, request.watch_start)
    assert watched.tokens[:6] != edited.tokens[:6] == thought
    assert edited.cut_off and model.decode(edited.tokens[6 : edited.answer_start]) == THINKS[style][2]
    values = plain_pass(plain, [*request.tokens, *watched.tokens])[1][:, :, request.watch_start :]
    assert_allclose(watched.activations[..., 0], (values[:, 0, :, 3] + values[:, 1, :, 7]) / 2, atol=1e-4)


@pytest.mark.parametrize("style", TEMPLATES)
def test_the_bridge_is_rewritten_inside_the_thinking(reasoners, style, monkeypatch):
    model, read = load_model(reasoners[style]), []

    def think(_, states, writers):
        """Names the bridge if the thinking has not, and answers with the capital of the one that it holds."""
        for writer in writers:
            given = model.decode(writer.request.tokens).rpartition(THINKS[style][0][4:])[2]
            whole = (
                (" so" if given else "It lies in Japan so")
                + THINKS[style][2]
                + (" Rome" if " in Italy" in given else " Tokyo")
            )
            read.append(given)
            yield model.encode(whole.removeprefix(model.decode(writer.reply.tokens)) + "\n")[1]

    monkeypatch.setattr(generation, "_choose", lambda *given: list(think(*given)))
    names = {"bridges": ["Japan"], "answers": ["Tokyo"], "donor_bridge": "Italy", "donor_answers": ["Rome"]}
    asked = {
        "chain_id": "a",
        "question": "Osaka?",
        "subject_start": 0,
        "subject_end": 5,
        "donor_subject": "Milan",
    }
    cohort, asker = pd.DataFrame([names | asked | {"left_out": None}]), Asker(model, Prompts(), "thinking")
    rows = {row["rewritten"]: row for row in rewrite_bridges(asker, cohort, Grader(FACTS.frame()))}
    assert {name: (row["reply"], row["follows"]) for name, row in rows.items()} == {
        "nothing": ("Tokyo", False),
        "bridge": ("Rome", True),
        "other_word": ("Tokyo", False),
    }
    assert set(read) == {"", "It lies in Italy", "Italy lies in Japan"}


def test_thinking_is_refused_where_the_template_does_not_allow_it(tiny, reasoners):
    with pytest.raises(RecallscopeError, match="needs a reasoning model"):
        Asker(tiny("llama3"), SHORT, "thinking")
    model = load_model(reasoners["switch"])
    model.tokenizer.chat_template = TEMPLATES["switch"].replace("enable_thinking", "ponder")
    with pytest.raises(RecallscopeError, match="ends the thinking before it has begun"):
        Asker(model, SHORT, "thinking")
    own = {"signs": ["ponder"], "opening": "<think>", "end": "</think>", "closing": "</think>"}
    settings = Prompts.model_validate({"reasoning_styles": [own | {"switches": {"ponder": True}}]})
    assert Asker(model, settings, "thinking").prompt(Ask("Who?")).text.endswith("assistant\n<think>")


@pytest.mark.parametrize(
    ("name", "end", "chat"),
    [("Qwen-7B", "</s>", False), ("Qwen-7B", "<|im_end|>", True), ("Qwen-Chat", "</s>", True)],
)
def test_a_base_model_that_ships_a_template_is_no_chat_model(tmp_path, name, end, chat):
    folder, tokenizer = save_tiny_model("qwen2", tmp_path / name, vocab_size=408), tiny_tokenizer("qwen2")
    tokenizer.add_tokens(["<|im_end|>"], special_tokens=True)
    tokenizer.chat_template, tokenizer.eos_token = tokenizer.chat_template.replace("</s>", "<|im_end|>"), end
    tokenizer.save_pretrained(folder)
    assert (load_model(folder).chat, load_model(folder, chat=True).chat) == (chat, True)


def tables_of(data):
    kinds = {"chains": CHAINS, "facts": FACTS, "questions": QUESTIONS, "clozes": CLOZES}
    return {name: table.frame(getattr(data, name)) for name, table in kinds.items()}


@pytest.mark.parametrize(("family", "cloze"), [("gpt2", True), ("llama3", False)])
def test_a_base_model_is_studied_on_clozes_and_a_chat_model_on_questions(tiny, family, cloze):
    settings = TwoHop.model_validate({"prompts": SHORT, "promptings": ["no_cot"]})
    tables = run_steps(tiny(family), settings, tables_of(written([chain()])[0]), ["ask_facts"])
    asked = set(tables["knowledge"].question)
    assert len(asked) == 12 and {text.endswith("?") for text in asked} == {not cloze}
    assert ({"The country where Banff is located is", "The capital of Canada is"} <= asked) == cloze
    tables["knowledge"] = tables["knowledge"].assign(right=True)
    (row,) = run_steps(tiny(family), settings, tables, ["choose_cohort"])["cohort"].itertuples()
    frame = "The capital of {} is" if cloze else "What is the capital of {}?"
    subjects = "the country where Banff is located", "the country where ___ is located", "Banff"
    assert [row.question, row.blank_question, row.direct_question] == list(map(frame.format, subjects))


def test_the_prompts_of_a_cloze(tiny):
    model, cloze = tiny("gpt2"), "The capital of Japan is"
    asker = Asker(model, SHORT, "no_cot", cloze=True)
    shown = "The capital of the country where Machu Picchu is located is Lima.\n"
    prompt = asker.prompt(Ask(cloze, "It is so."))
    assert (prompt.text, prompt.text[prompt.user_start :]) == (f"{shown}It is so. {cloze}", cloze)
    request = asker.request(Ask(cloze))
    assert (
        model.decode(request.tokens[request.watch_start :][asker.question_positions(Ask(cloze), 15)])
        == " Japan"
    )
    assert request.tokens[: request.watch_start] == asker.prefix.tokens
    plain = Asker(model, SHORT, "no_cot")
    assert asker.prompt(Ask("Who?")) == plain.prompt(Ask("Who?")) and asker.scope != plain.scope
    prompt = Asker(model, SHORT, "few_shot", cloze=True).prompt(Ask(cloze))
    assert prompt.text[prompt.user_start :] == f"{cloze} what?\nThoughts:\n1."


def test_relations_that_have_no_clozes_keep_their_questions_unless_clozes_are_asked_for():
    clozes = tables_of(written([chain(first=Relation("x", "land"), second=Relation("y", "seat"))])[0])[
        "clozes"
    ]
    assert [gets_clozes(False, setting, clozes) for setting in (None, True)] == [False, True]
    assert "The seat of the land of Banff is" in set(clozes.cloze)


def in_german(*questions):
    own, question = chain(), "Wie heißt Banffs Hauptstadt?"
    return replace(own, first=replace(own.first, questions=questions), question=question)


def test_a_users_questions_are_not_reworded_and_english_additions_are_announced(caplog):
    with caplog.at_level(logging.WARNING):
        assert gets_clozes(False, None, tables_of(written([chain()])[0])["clozes"]) and not caplog.text
        clozes = tables_of(written([in_german("In welchem Land liegt Banff?")])[0])["clozes"]
    assert "topped up with 11 in English, such as 'In which country is Banff?'" in caplog.text
    assert not gets_clozes(False, None, clozes)


def test_in_another_language_no_english_reaches_the_model(tiny, tmp_path, caplog):
    questions = [
        f"{word} {{subject}}?" for word in ("Wo liegt", "Wohin gehört", "Wo ist", "Was hat", "Wozu zählt")
    ]
    entry = {"phrase": "das Land von {subject}", "stem": "{subject} liegt in", "questions": questions}
    shown = {
        "question": "Wo liegt Cusco?",
        "thoughts": ["Es liegt in Peru."],
        "answer": "Peru",
        "entities": ["Peru"],
    }
    (tmp_path / "shown.yaml").write_text(yaml.safe_dump([shown]))

    def data_set(*relations):
        (tmp_path / "own.yaml").write_text(yaml.safe_dump(dict.fromkeys(relations, entry)))
        writer, attrition = open_writer(Writing(templates=str(tmp_path / "own.yaml")), None), Attrition()
        writer.prompts = read_wording("twohop", GERMAN)
        attrition.start(1, "")
        return write_data_set([in_german()], None, writer, attrition)

    with pytest.raises(RecallscopeError, match=r"in German.*'capital'"):
        data_set("P17")
    assert "das Land von Banff heißt" in {row["cloze"] for row in data_set("P17", "P36").clozes}
    assert "English" not in caplog.text
    settings = Prompts(shots=1, wording=GERMAN, demonstrations=str(tmp_path / "shown.yaml"))
    asker = Asker(tiny("gpt2"), settings, "few_shot")
    assert asker.prompt(Ask("Wer?", "So ist es.")).text == (
        "Schreibe erst die nötigen Tatsachen auf und dann die Antwort.\n\nFrage: Wo liegt Cusco?\n"
        "Gedanken:\n1. Es liegt in Peru.\nAntwort: Peru\n\n"
        "Hintergrund: So ist es.\nFrage: Wer?\nGedanken:\n1."
    )
    assert (asker.stages[0].stops, asker.stages[1].cue) == (("Frage",), "\nAntwort:")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("no_cot: {instructon: Reply.}", "no key no_cot.instructon. Did you mean 'instruction'"),
        (
            "language: German\nno_cot: {instruction: Antworte.}",
            "must also replace the English labels, no_cot.start,",
        ),
        ("cloze: {question: 'what?'}", r"cloze.question must hold \{cloze\}"),
        ("neutral: {openings: ['{name} {other}']}", r"neutral.openings must hold \{name\}"),
        ("labels: {answer: ''}", "labels.answer is empty"),
        ("invented: Zork", "invented must hold a list"),
        ("", "the file must hold keys"),
        ("a: [", "is not YAML"),
        ("invented: [A]\ninvented: [B]", "again on line 2"),
    ],
)
def test_a_faulty_wording_is_explained_in_one_line(tmp_path, text, message):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(RecallscopeError, match=f"^{tmp_path}[^\n]*{message}[^\n]*$"):
        read_wording("twohop", str(tmp_path / "own.yaml"))


def test_a_wording_reads_the_same_as_macos_and_windows_save_it(tmp_path):
    text = normalize("NFD", Path(GERMAN).read_text("utf-8")).replace("\n", "\r\n")
    (tmp_path / "own.yaml").write_bytes(text.replace("jede Frage", "jede\xa0Frage").encode("utf-16"))
    assert read_wording("twohop", str(tmp_path / "own.yaml")) == read_wording("twohop", GERMAN)


def test_the_commonsense_prompts_take_a_wording_too(tiny, tmp_path):
    (tmp_path / "own.yaml").write_text("question: 'Q:'\nreasoning: {instruction: '', start: 'Think:'}")
    shown = Item("", "Is it?", ("yes", "no"), 0, rationale="It is.")
    few_shot = FewShot(tiny("gpt2"), [shown], read_wording("commonsense_wording", str(tmp_path / "own.yaml")))
    assert few_shot.prompt("Who?").text == "Q: Is it?\nThink: It is. So the answer is yes.\n\nQ: Who?\nThink:"
    assert Text.of(few_shot, "Who?", "Nobody.").verbatim


def test_a_question_too_long_only_for_reasoning_is_refused_before_any_is_asked(tiny, monkeypatch):
    model, tables = tiny("llama3"), tables_of(written([chain(), chain("Jasper")])[0])
    tables["chains"].loc[1, "question"] = "Why" + " so" * 200 + "?"
    asker = Asker(model, SHORT, "no_cot")
    room = model.context - len(asker.request(Ask(tables["chains"].question[1])).tokens)
    prompts = SHORT.model_copy(update={"reasoning_tokens": room + 100})
    direct, both = (
        TwoHop.model_validate({"prompts": prompts, "promptings": ["no_cot", *more]})
        for more in ([], ["zero_shot"])
    )
    assert run_steps(model, direct, tables, ["ask_facts"])["too_long"].empty
    monkeypatch.setattr(Asker, "ask", lambda *_: pytest.fail("The model was asked."))
    with pytest.raises(RecallscopeError, match=r"zero_shot, 1 of 2 .*'Why so.*prompts\.reasoning_tokens"):
        run_steps(model, both, tables, ["ask_facts"])


def test_a_question_too_long_for_any_prompting_only_loses_its_chain(tiny):
    model, tables = tiny("llama3"), tables_of(written([chain(), chain("Jasper")])[0])
    tables["chains"].loc[1, "question"] = "Why" + " so" * model.context + "?"
    made = run_steps(model, TwoHop.model_validate({"prompts": SHORT}), tables, ["ask_facts"])
    assert list(made["too_long"].chain_id) == [tables["chains"].chain_id[1]]
