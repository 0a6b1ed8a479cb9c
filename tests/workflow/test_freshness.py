"""Whatever was done to a project, a run leaves what a fresh run would.

RECALLSCOPE_TEST_SEQUENCES=N tries N random sequences in place of one, and on the whole study.
"""

import copy
import os
import random
import re
import shutil

import pandas as pd
import pytest

from recallscope import read_results
from recallscope.doctor.plan import jobs_in
from recallscope.tables.parquet import read_provenance
from recallscope.twohop.data.tables import FILE_ROWS, SOURCE_ROWS
from tests.tiny import save_tiny_model
from tests.twohop.planted import TOWNS, save_planted_model
from tests.workflow.tiny_project import TinyProject

SEQUENCES = int(os.environ.get("RECALLSCOPE_TEST_SEQUENCES", 0))
TARGET = "twohop" if SEQUENCES else "filter"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_planted_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def project(tmp_path, model):
    return TinyProject(tmp_path / "project", model, draws=False)


def setting(key, *values):
    def change(project, rng):
        section = project.settings
        for name in key.split("."):
            section = section[name]
        project.set(key, rng.choice([value for value in values if value != section]))

    change.__name__ = key
    return change


def other_chains(project, rng):
    project.write_chains(rng.sample(TOWNS, 5))


def other_weights(project, rng):
    project.forget(rng.randrange(6))


def other_grades(project, rng):
    wrong = f"land{rng.randrange(6)}"
    project.write_old(
        "mine.py", f"def grade(reply, names, *_, **__):\n    return {wrong!r} != reply.strip() in names\n"
    )
    project.set("grading.function", "mine.py:grade")


def copied_results(project, rng):
    folder = project.folder / f"copy{rng.randrange(10**6)}"
    shutil.copytree(project.results, folder, copy_function=rng.choice([shutil.copy, shutil.copy2]))
    project.set("results", folder.name)


def absolute_path(project, rng):
    project.set("results", str(project.results))


def lost_notes(project, rng):
    shutil.rmtree(project.folder / ".snakemake", ignore_errors=True)


def damaged_result(project, rng):
    path = rng.choice(sorted([*project.results.glob("t*/**/*.parquet"), *project.results.glob("*/*.csv")]))
    path.write_bytes(path.read_bytes()[:20])


def killed_run(project, rng):
    """Under a seed that is then taken back."""
    seed = project.settings["seed"]
    project.set("seed", seed + 7)
    project.run(TARGET, kill_at_write=rng.randrange(1, 50 if SEQUENCES else 6), succeeds=False)
    project.run("--unlock")
    project.set("seed", seed)


CHANGES = [
    setting("seed", 0, 1, 2),
    *[setting("twohop.filter.shards", 1, 2, 3)] * 2,
    *[setting("twohop.models", ["planted"], ["planted", "second"])] * 2,
    setting("twohop.cohort.size", 2, 3, 4),
    *(other_chains, other_weights, other_grades, damaged_result),
    *(copied_results, absolute_path, lost_notes, killed_run),
]
LATER_CHANGES = [
    *[setting("twohop.shards", 1, 2)] * 2,
    setting("twohop.locate.shards", 1, 2),
    setting("twohop.interventions.factor", 2, 3),
    *[setting("twohop.promptings", ["no_cot"], ["no_cot", "zero_shot"])] * 2,
]


def assert_as_fresh(project, target, story):
    found, own = project.contents(), project.settings["results"]
    project.set("results", "fresh")
    project.run(target)
    fresh = project.contents()
    shutil.rmtree(project.results)
    project.set("results", own)
    assert found.keys() == fresh.keys(), story
    assert [name for name in fresh if found[name] != fresh[name]] == [], story


@pytest.mark.parametrize("seed", range(SEQUENCES or 1))
def test_after_any_changes_every_table_and_export_is_a_fresh_runs(project, seed):
    rng, changes = random.Random(seed), CHANGES + LATER_CHANGES * bool(SEQUENCES)
    rng.shuffle(changes)
    project.run(TARGET)
    story = []
    while changes:
        for change in [changes.pop() for _ in range(min(len(changes), rng.randint(2, 5)))]:
            change(project, rng)
            story.append(change.__name__)
        if SEQUENCES and rng.random() < 0.3:
            project.run("filter")
            story.append("filter")
        project.run(TARGET)
        story.append("run")
        assert_as_fresh(project, TARGET, story)
    assert "Nothing to be done" in project.run(TARGET)
    assert (
        list(read_results(project.results, "cohort").model.unique()) == project.settings["twohop"]["models"]
    )


@pytest.fixture(scope="module")
def studied(tmp_path_factory, model):
    """The whole study under the default `studies`."""
    project = TinyProject(tmp_path_factory.mktemp("studied") / "project", model, draws=False)
    del project.settings["studies"]
    project.set("twohop.shards", 2)
    project.printed = project.run("twohop")
    return project


@pytest.fixture
def copied(studied, tmp_path):
    project = copy.deepcopy(studied)
    project.set(
        "results", str(shutil.copytree(studied.results, tmp_path / "copy", copy_function=shutil.copy))
    )
    return project


def rules_in(printed):
    return {job.rule for job in jobs_in(printed)}


@pytest.mark.xdist_group("studied")
def test_a_studys_target_ends_in_claims_and_a_report_of_that_study(studied):
    assert set(read_results(studied.results, "claims").study) == {"twohop"}
    assert str(studied.results / "report/index.html") in studied.printed
    assert not (studied.results / "commonsense").exists()
    tables = studied.results / "tables"
    assert {p.stem for p in tables.glob("*.tex")} == {p.stem for p in tables.glob("*.parquet")}


@pytest.mark.xdist_group("studied")
def test_a_copy_needs_no_work_until_a_setting_changes_and_a_dry_run_says_which(copied):
    (copied.folder / "planted/notes.txt").write_text("stray")
    assert "Nothing to be done" in copied.run("twohop")
    before = copied.contents()
    copied.set("seed", 5)
    assert "The setting seed was 0, and is 5" in copied.run("twohop", "--dry-run")
    assert copied.contents() == before


@pytest.mark.xdist_group("studied")
def test_a_target_exports_its_tables_and_leaves_nothing_that_is_out_of_date(copied):
    copied.set("twohop.interventions.factor", 3)
    copied.set("twohop.shards", 1)
    printed = copied.run("interventions")
    exported = pd.read_csv(copied.results / "tables/interventions.csv")
    assert 3 in set(exported.factor) and 2 not in set(exported.factor)
    assert [path.name for path in copied.results.glob("twohop/*/answers/*/*")] == ["0.parquet"]
    assert len(read_results(copied.results, "twohop/answers")) == 4
    for name in ("report/index.html", "tables/claims.csv", "tables/paper/twohop_table2.tex"):
        assert not (copied.results / name).exists()
        assert (copied.results / f"cache/outdated/{name}.old").exists()
    assert "no longer match" in printed and (copied.results / "tables/localization.csv").exists()


@pytest.mark.xdist_group("studied")
def test_a_job_whose_inputs_came_out_the_same_is_passed_over(copied):
    before = read_results(copied.results, "localization")
    copied.write_old("idle.py", "def grade(reply, names):\n    return None\n")
    copied.set("grading.function", "idle.py:grade")
    assert rules_in(copied.run("locate", "--verbose")) == {"ask_facts", "export_locate_tables"}
    pd.testing.assert_frame_equal(read_results(copied.results, "localization"), before)
    made = read_provenance(copied.results / "tables/localization.parquet")
    assert made["settings"]["ask_facts"]["grading"]["function"] == "idle.py:grade"


def test_a_dropped_model_leaves_the_provenance_of_tables_that_are_kept(project):
    project.set("twohop.models", ["planted", "second"])
    project.run(kept := "results/twohop/planted/password_attributions.parquet")
    project.set("twohop.models", ["planted"])
    assert "Kept the results of locate_passwords" in project.run(kept)
    assert list(read_provenance(project.folder / kept)["models"]) == ["planted"]


def test_a_change_from_a_file_to_a_graph_leaves_none_of_the_files_rows(project):
    project.run(target := f"results/{SOURCE_ROWS.path}")
    assert (project.results / FILE_ROWS.path).exists()
    del project.settings["chains"]
    project.run(target)
    assert not (project.results / FILE_ROWS.path).exists()


def test_results_stay_in_place_while_their_models_folder_is_away(project):
    project.run(pin := "results/models/planted.parquet")
    (project.folder / "planted").rename(project.folder / "moved")
    assert "planted, which is not here" in project.run(pin, succeeds=False)
    assert (project.folder / pin).exists()
    project.set("models", {"planted": {"source": "moved"}})
    project.run(pin)
    assert read_results(project.results, "models").source[0] == "moved"


def test_a_branch_that_cannot_go_on_leaves_a_report_of_the_rest(project):
    """A random model has no traceable item, so nothing can be tuned."""
    save_tiny_model("gpt2", project.folder / "random")
    rows = [
        f"{question},yes,{split},It is."
        for split in ("train", "dev")
        for question in ("Is ice cold?", "Is it?")
    ]
    project.write_old(
        "items.csv", "\n".join(["question,answer,split,rationale", *rows, f"Is {'x ' * 5000}?,no,dev"])
    )
    own = {"models": ["random"], "datasets": {"mine": {"source": "items.csv"}}, "rationale_tokens": 4}
    project.settings |= {"studies": ["commonsense"], "commonsense": own, "features": {"enabled": False}}
    project.settings["tuning"] = {"heads": 2, "methods": ["ssft"]}
    printed = project.run(succeeds=False)
    page = (project.results / "report/index.html").read_text()
    assert "What did finish is in" in printed and 'id="table-heads"' in page and 'id="table-ssft"' not in page
    assert re.search(r"This report lacks: .* failed: No training item could be traced", page)
    fates = read_results(project.results, "fates")
    assert list(fates.source_row) == [2, 3, 4, 5, 6]
    assert list(fates.fate) == [*["training item"] * 2, *["not traced"] * 2, "too long"]


def test_a_key_that_is_repeated_in_the_settings_is_refused(project):
    (project.folder / "twice.yaml").write_text("twohop:\n  shards: 2\nseed: 1\ntwohop:\n  shards: 3\n")
    printed = project.run("--dry-run", "--configfile", "twice.yaml", succeeds=False)
    assert "twice.yaml: 'twohop' is on line 1 and again on line 4" in printed


def test_every_row_is_accounted_for_on_the_console_and_in_a_table(project):
    rows = [
        *(f"town{n},landof,land{n},tongueof,tongue{n % 3}," for n in (0, 1, 2, 0)),
        "town3,landof,land3,tongueof,tongue1,",
        "Q42,landof,land4,tongueof,tongue1,",
        f"town5,landof,land5,tongueof,tongue2,{'so ' * 2000}tongueof landof town5 ?",
    ]
    project.write_old("chains.csv", "\n".join(["subject,relation1,bridge,relation2,answer,question", *rows]))
    project.set("twohop.cohort.size", 2)
    printed = project.run("filter")
    fates = read_results(project.results, "fates").set_index("source_row")
    assert sorted(fates.fate[:3]) == ["beyond the cohort's size", "studied", "studied"]
    assert fates.fate[3:].to_dict() == {
        5: "repeated",
        6: "second hop not known",
        7: "no label",
        8: "too long",
    }
    assert [reply.strip() for reply in fates.replies[6]] == ["tongue0"] * 4
    assert "planted was studied on 2 of 7 chains" in printed and "twohop.cohort.size caps" in printed
    assert "Warning: These relations have no templates" in printed.rpartition("The results are in")[2]
