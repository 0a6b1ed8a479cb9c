"""One run of the installed package with what small.yaml leaves out, and a user's own experiment."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from recallscope.doctor.plan import jobs_in
from recallscope.tables.parquet import read_provenance
from tests.scripted_server import serving
from tests.twohop.planted import HOLDS, PLANTED, TOWNS
from tests.workflow.example import edit, write_example
from tests.workflow.project import settings_file
from tests.workflow.stand_ins import assist, save_parrot, save_thinker

pytestmark = pytest.mark.xdist_group("installed")
SETTINGS = ("--configfile", "options.yaml", "changes.yaml")


@pytest.fixture(scope="module")
def project(installed, tmp_path_factory):
    folder = write_example(installed.init(tmp_path_factory.mktemp("options") / "my study"))
    shutil.copy(Path(__file__).with_name("options.yaml"), folder)
    save_thinker(folder / "planted")
    save_parrot(folder / "parrot")
    chains = [f"{town},landof,{HOLDS[town]},tongueof,{HOLDS[HOLDS[town]]}\n" for town in TOWNS]
    (folder / "chains.csv").write_text("".join(["subject,relation1,bridge,relation2,answer\n", *chains]))
    (folder / "corrections.csv").write_text(
        "question,reply,right\nSay tongueof landof town0?,tongue0,false\n"
    )
    with serving(assist) as server:
        settings_file(folder, assistant={"kind": "openai", "model": "scripted", "url": server.url})
        installed.run(folder, "report", "label_sample", "--cores", "1", *SETTINGS)
    return folder


@pytest.fixture
def read(project):
    return lambda name: pd.concat(map(pd.read_parquet, sorted(project.glob(f"results/{name}.parquet"))))


def test_the_assistant_writes_the_questions(read):
    chains, questions = read("dataset/chains"), read("dataset/questions")
    assert list(chains.question) == [f"Say tongueof landof {town}?" for town in TOWNS]
    assert len(questions) == 48 and {*chains.author, *questions.author} == {"scripted"}


def test_adaptive_attribution_finds_the_planted_neurons(project, read):
    found = read("twohop/planted/knowledge_neurons").merge(read("dataset/facts"))
    assert {
        row.subject: sorted(zip(row.layers, row.neurons, strict=True)) for row in found.itertuples()
    } == PLANTED
    used = read_provenance(project / "results/tables/claims.parquet")["settings"]
    assert used["locate_facts"]["locate"]["method"] == "adaptive"


@pytest.mark.parametrize("prompting", ["zero_shot", "few_shot"])
def test_chains_of_thought_are_graded_and_edited(read, prompting):
    answers = read(f"twohop/planted/answers/{prompting}/*").merge(read("dataset/chains"), on="chain_id")
    assert len(answers) == 6 and list(answers.reasoning) == list(answers.reply.str.strip()) == list(
        answers.answer
    )
    assert list(answers.subject[~answers.right]) == ["town0"]  # by the user's correction
    rates = read("tables/interventions").query("prompting == @prompting and factor == 0").set_index("neurons")
    assert (rates.n["hop2"], rates.rate["hop2"]) == (5, 1)


def test_the_assistants_anchors_and_counterfactuals_are_traced(read):
    anchors, edits = read("commonsense/parrot/demo/dev/anchors"), read("commonsense/parrot/demo/dev/edits")
    assert list(anchors.attribute) == ["wings"] * 6
    assert {*anchors.made_by, *edits.made_by} == {"assistant:scripted"}
    assert set(edits.reply) == {"It lacks ", "It has wings. So the answer lacks "}
    patched = read("commonsense/parrot/demo/dev/patching")
    assert patched.item_id.nunique() == 2 and set(patched.position) == {"attribute", "response"}


def test_its_error_types_reach_the_top_five_tuning_and_the_label_sample(project, read):
    answers, errors = read("commonsense/parrot/demo/dev/answers"), read("commonsense/parrot/demo/dev/errors")
    wrong = set(answers.item_id[answers.outcome == "wrong"])
    assert set(errors.item_id) == wrong != set() and set(errors.error_type) == {"reference"}
    top_five = read("commonsense/parrot/demo/dev/top_five")
    assert [tokens[0] for tokens in top_five.top_tokens] == [" wings"] * len(wrong)
    followed = read("tuning/parrot/right_attributes")
    assert set(followed.item_id[followed.source == "assistant"]) == wrong
    assert list(read("tuning/parrot/demo/samples").rationale) == ["It has fins."] * 2
    sample = pd.read_csv(project / "results/agreement/sample.csv")
    assert sample.kind.value_counts()["error_type"] == len(wrong)


def test_the_users_table_figure_and_claim_are_in_the_report(project, read):
    exported = pd.read_csv(project / "results/tables/hints.csv")
    assert exported[["model", "hint", "rate", "n"]].to_numpy().tolist() == [
        ["planted", "none", 1, 6],
        ["planted", "hop1", 1, 6],
    ]
    claims = read("tables/claims").set_index("claim")
    assert claims.loc["hint_helps", ["estimate", "n", "verdict"]].tolist() == [0, 6, "inconclusive"]
    page = (project / "results/report/index.html").read_text()
    for words in ('id="table-hints"', "Accuracy with and without a hint", "Stating the first fact helps."):
        assert words in page


def test_editing_the_users_files_reruns_what_follows_from_them(installed, project):
    expected = {"write_report"}
    for file, old, new, more in [
        ("hints/captions/hints.rst", "Lines", "Whiskers", set()),
        (
            "hints/experiment.py",
            "margin=5",
            "margin=10",
            {"judge_claims", "export_tables", "export_hints_tables"},
        ),
        ("hints/summarise.py", "share of", "rate of", {"summarise_hints"}),
        ("config/config.yaml", "16", "8", {"ask_with_hints"}),
    ]:
        edit(project / file, old, new)
        expected |= more
        assert {job.rule for job in jobs_in(installed.run(project, "--dry-run", *SETTINGS))} == expected


def test_the_command_explains_a_question_on_a_real_model(installed, tmp_path):
    chain = ("Osaka", "country", "Japan", "capital", "Tokyo")
    skipped = [word for layer in range(24) for word in ("--skip-layer", layer)]  # to save time
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    printed = installed.command(tmp_path, "explain", model, *chain, *skipped, "--page", "chain.html")
    assert len(re.findall(r": known, 6 of 6 wordings right, [1-9]\d* neurons", printed)) == 2
    assert "Without reasoning: 'Osaka', which is wrong." in printed
    assert "With chain of thought: 'Tokyo', which is right." in printed
    assert "Osaka" in (tmp_path / "chain.html").read_text()
