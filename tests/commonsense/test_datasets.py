import json
import zipfile
from collections import Counter

import pandas as pd
import pytest

from recallscope.commonsense.data import item_sources
from recallscope.commonsense.data.datasets import load_items
from recallscope.commonsense.data.tables import ITEMS
from recallscope.config.items import DEMO_DATASETS, DatasetSettings
from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError
from tests.scripted_hub import hub_with
from tests.scripted_server import Answer, record_pauses, serving


def lines(*records):
    return "\n".join(map(json.dumps, records))


def strategy(number, **more):
    return {"qid": f"s{number}", "term": "ice", "question": f"Is ice cold, {number}?", **more}


def commonsense(name, key):
    choices = [{"label": "B", "text": "sea"}, {"label": "A", "text": "sky"}]
    question = {"question_concept": "fish", "choices": choices, "stem": f"Where are fish, {name}?"}
    return {"id": name, "answerKey": key, "question": question}


def wino(name):
    return {"sentence": f"Al beat Bo, so _ won {name}.", "option1": "Al", "option2": "Bo"}


def social(name):
    options = {"answerA": "glad", "answerB": "sad", "answerC": "cold"}
    return {"context": f"How odd: Al met Bo {name}.", "question": "How would Bo feel?", **options}


RELEASES = {
    "strategyqa": {
        "strategyqa_train.json": json.dumps([strategy(n, answer=True, facts=["A", "B."]) for n in range(20)]),
        "strategyqa_train_filtered.json": json.dumps([strategy(98, answer=False)]),
        "strategyqa_train_paragraphs.json": "{}",
        "strategyqa_test.json": json.dumps([strategy(99)]),
    },
    "commonsenseqa": {
        "train_rand_split.jsonl": lines(commonsense("t", "B")),
        "dev_rand_split.jsonl": lines(commonsense("d", "A")),
        "cose_train.jsonl": lines(
            {"id": "t", "explanation": {"open-ended": "Fish swim.", "selected": "fish"}}
        ),
    },
    "winogrande": {
        "w/train_xs.jsonl": lines(wino("xs")),
        "w/train_xs-labels.lst": "1\n",
        "w/train_l.jsonl": lines(wino("l")),
        "w/train_l-labels.lst": "2\n",
        "w/dev.jsonl": lines(wino("d") | {"answer": "1"}),
        "w/test.jsonl": lines(wino("unlabelled")),
    },
    "socialiqa": {
        "s-train-dev/train.jsonl": lines(social("t")),
        "s-train-dev/train-labels.lst": "2\r\n",
        "s-train-dev/dev.jsonl": lines(social("d")),
        "s-train-dev/dev-labels.lst": "1\r\n",
        "__MACOSX/s-train-dev/._dev.jsonl": "junk",
    },
}
HUB_CHOICES = {"question_concept": "fish", "choices": {"label": ["A", "B"], "text": ["sky", "sea"]}}
HUB = {
    "commonsenseqa": {
        "data/train-00000-of-00001": {"id": "t", "question": "Where are fish, t?", "answerKey": "B"}
        | HUB_CHOICES,
        "data/validation-00000-of-00001": {"id": "d", "question": "Where are fish, d?", "answerKey": "A"}
        | HUB_CHOICES,
        "data/test-00000-of-00001": {"id": "u", "question": "Where?", "answerKey": ""} | HUB_CHOICES,
    },
    "winogrande": {
        "winogrande_xs/train-00000-of-00001": wino("xs") | {"answer": "1"},
        "winogrande_xs/validation-00000-of-00001": wino("d") | {"answer": "1"},
        "winogrande_l/train-00000-of-00001": wino("l") | {"answer": "2"},
        "winogrande_l/validation-00000-of-00001": wino("d") | {"answer": "1"},
    },
    "socialiqa": {
        "default/train/0000": social("t") | {"label": "2"},
        "default/validation/0000": social("d") | {"label": "1"},
    },
}


@pytest.fixture
def load(tmp_path):
    def load(name, seed=0, **settings):
        settings = DatasetSettings(**{key: str(value) for key, value in settings.items()})
        return load_items(name, settings, seed, tmp_path / "downloads")

    return load


@pytest.fixture
def release(tmp_path):
    def release(name, **changes):
        with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
            for member, content in (RELEASES[name] | changes).items():
                archive.writestr(member, content)
        return tmp_path / "release.zip"

    return release


@pytest.fixture
def own(tmp_path, load):
    def own(text, **settings):
        (tmp_path / "own.csv").write_text(text)
        return load("mine", dev=tmp_path / "own.csv", **settings)

    return own


def right_options(items):
    return [item["options"][item["answer"]] for item in items]


def test_the_demo_is_balanced_marked_and_complete():
    items = ITEMS.frame(load_items("demo", DEMO_DATASETS["demo"], 0, None))
    assert items.groupby("split").answer.agg(["size", "mean"]).values.tolist() == [[24, 0.5], [48, 0.5]]
    assert set(items.author) == {"model-written"} and items.concept.is_unique and items.notna().all(axis=None)
    assert all(item.concept.lower() in item.question.lower() for item in items.itertuples())


@pytest.mark.parametrize(
    ("name", "right", "concept"),
    [
        ("commonsenseqa", ["sea", "sky"], "fish"),
        ("winogrande", ["Bo", "Al"], None),
        ("socialiqa", ["sad", "glad"], "Bo"),
    ],
)
def test_a_release_is_the_same_zipped_unpacked_and_by_url(
    load, release, tmp_path, monkeypatch, name, right, concept
):
    path = release(name)
    items = load(name, source=path)
    assert right_options(items) == right
    assert [(item["split"], item["concept"]) for item in items] == [("train", concept), ("dev", concept)]
    zipfile.ZipFile(path).extractall(tmp_path / "unpacked")
    assert load(name, source=tmp_path / "unpacked") == items
    with serving(lambda _: Answer(path.read_bytes())) as server:
        assert load(name, source=f"{server.url}/release.zip") == items
        monkeypatch.setitem(item_sources.RELEASES, name, [f"{server.url}/release.zip"])
        monkeypatch.setattr(item_sources, "RATIONALES", {})
        assert load(name) == items
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", HUB)
def test_a_hub_copy_gives_the_items_of_the_release(load, release, tmp_path, monkeypatch, name):
    files = {f"{file}.parquet": pd.DataFrame([row]).to_parquet() for file, row in HUB[name].items()}
    with hub_with(files, monkeypatch, tmp_path / "hub"):
        items = load(name, source="hf://datasets/owner/name")
        with pytest.raises(RecallscopeError, match="does not offer the data set 'other/one'"):
            load(name, source="hf://datasets/other/one")
    assert items == [item | {"rationale": None} for item in load(name, source=release(name))]


@pytest.mark.parametrize("fault", [Answer(status=403), Answer(fault="dropped")], ids=["refused", "dropped"])
def test_a_release_that_cannot_be_downloaded_falls_back_to_its_hub_copy(
    load, tmp_path, monkeypatch, caplog, fault
):
    record_pauses(monkeypatch)
    files = {f"{file}.parquet": pd.DataFrame([row]).to_parquet() for file, row in HUB["socialiqa"].items()}
    with serving(lambda _: fault) as server, hub_with(files, monkeypatch, tmp_path / "hub"):
        monkeypatch.setitem(item_sources.RELEASES, "socialiqa", [f"{server.url}/release.zip"])
        with pytest.raises(RecallscopeError, match=r"cannot be downloaded.*does not offer the data set"):
            load("socialiqa")
        monkeypatch.setitem(item_sources._HUB_COPIES, "socialiqa", "owner/name")
        assert load("socialiqa") == load("socialiqa", source="hub")
        assert "Its hub copy owner/name is used" in caplog.text
        with pytest.raises(RecallscopeError, match=r"release\.zip"):
            load("socialiqa", source="release")


def test_without_labelled_evaluation_items_some_are_held_out_by_the_seed(load, release):
    def held_out(path, seed=0):
        items = load("strategyqa", seed, source=path, dev_share=0.25)
        assert len(items) == 20 and {item["rationale"] for item in items} == {"A. B."}
        return {item["item_id"] for item in items if item["split"] == "dev"}

    held = held_out(release("strategyqa"))
    assert len(held) == 5 and held != held_out(release("strategyqa"), seed=1)
    backwards = json.dumps(json.loads(RELEASES["strategyqa"]["strategyqa_train.json"])[::-1])
    assert held_out(release("strategyqa", **{"strategyqa_train.json": backwards})) == held


def test_rationales_are_joined_by_id(load, release, own, tmp_path):
    items = load("commonsenseqa", source=release("commonsenseqa"))
    assert [item["rationale"] for item in items] == ["Fish swim.", None]
    (reasons := tmp_path / "reasons.csv").write_text("id,rationale\n2,Because.\n")
    items = own("id,question,answer\n1,A?,yes\n2,B?,no\n", rationales=reasons)
    assert [item["rationale"] for item in items] == [None, "Because."]
    for rows, message in [
        ("1,A?,yes\n", "no rationale whose id"),
        ("2,A?,yes\n2,B?,no\n", "another item too"),
    ]:
        with pytest.raises(RecallscopeError, match=message):
            own(f"id,question,answer\n{rows}", rationales=reasons)


def test_winograndes_size_is_chosen_or_missed(load, release):
    assert "won xs" in load("winogrande", source=release("winogrande"), size="xs")[0]["question"]
    with pytest.raises(RecallscopeError, match="size 'm'"):
        load("winogrande", source=release("winogrande"), size="m")


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("socialiqa", {"s-train-dev/dev-labels.lst": "1\n2\n"}, "has 2 labels, but .* has 1 items"),
        ("socialiqa", {"s-train-dev/dev-labels.lst": "0\n"}, "'0' is not one of the options"),
        ("winogrande", {"w/dev-labels.lst": "2\n"}, "is '1', but .* says '2'"),
        ("commonsenseqa", {"old_dev.jsonl": ""}, "could each be the dev items"),
    ],
)
def test_a_release_that_does_not_add_up_is_refused(load, release, name, changes, message):
    with pytest.raises(RecallscopeError, match=message):
        load(name, source=release(name, **changes))


@pytest.mark.parametrize(
    "text",
    [
        "question,A,B,C,answer\nP?,x,y,z,a\nQ?,x,y,z,(C)\n",
        "Question;Option 1;Option 2;Option 3;Correct\nP?;x;y;z;1\nQ?;x;y;z;3\n",
        "question,choices,label\nP?,x|y|z,0\nQ?,x|y|z,2.0\n",
        "question,options,answer\nP?,x|y,X\nQ?,x|y|z,z\n",
        "question,options,answer_index\nP?,w|x|y,1\nQ?,x|y|z,2\n",
    ],
)
def test_answers_may_be_letters_numbers_or_text(own, text):
    assert right_options(own(text)) == ["x", "z"]


def test_yes_and_no_have_many_spellings_and_repeated_items_get_ids_of_their_own(own):
    items = own("question,answer\n" + "".join(f"P?,{a}\n" for a in ["Yes", "FALSE", "1", "0", "y", "No."]))
    assert right_options(items) == ["yes", "no"] * 3
    assert len({item["item_id"] for item in items}) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,options,answer\nP?,x|y|z,1\nQ?,x|y|z,2\n", "row 2.*number from 1 or .* from 0"),
        ("question,options,answer\nP?,2|1,2\n", "could be an option's text or"),
        ("question,options,answer\nP?,x|y,A\nQ?,x|y,B\nR?,x|y,C\n", "row 4.*'C' is not one of the options"),
        ("question,options,answer\nP?,x|y,A\nQ?,x|y,B\nR?,x|y,y\n", "row 4.*'y' is not an option's letter"),
        ("question,answer\nP?,yes\nQ?,maybe\n", "row 3.*not yes or no"),
        ("question,answer\nP?,yes\nQ?,\n", "row 3, column 'answer': is empty"),
        ("question,A,B,C,answer\nP?,x,,z,C\n", "'option2': is empty"),
        ("question,option0,option1,option2,answer\nP?,x,y,z,0\n", "column 'option0'"),
        ("question,sol1,sol2,label\nP?,x,y,0\n", "column 'sol1'"),
    ],
)
def test_doubtful_answers_are_never_guessed(own, text, message):
    with pytest.raises(RecallscopeError, match=message):
        own(text)


def test_a_folders_tables_and_labels_are_the_rules_inputs(tmp_path):
    for name in ["train.jsonl", "train-labels.lst", "dev.csv", "LICENSE"]:
        (tmp_path / name).touch()
    files = item_sources.input_files(DatasetSettings(source=str(tmp_path)))
    assert files == [str(tmp_path / name) for name in ["dev.csv", "train.jsonl", "train-labels.lst"]]


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        ({"stratgyqa": {}}, "is none of strategyqa"),
        ({"a/b": {"benchmark": "strategyqa"}}, "becomes a file name"),
        ({"mine": {"source": "nowhere.csv"}}, "no file or folder 'nowhere.csv'"),
        ({"socialiqa": {"source": "demo"}}, "need 'benchmark: strategyqa'"),
        ({"socialiqa": {"source": "hub", "dev": __file__}}, "either 'source'"),
    ],
    ids=["name", "slash", "missing", "demo", "both"],
)
def test_wrong_settings_are_explained(datasets, message):
    with pytest.raises(RecallscopeError, match=message):
        load_settings({"commonsense": {"datasets": datasets}})


def published_dev_answers(folder):
    if folder.name == "strategyqa":
        return [int(not item["answer"]) for item in json.loads((folder / "dev.json").read_text())]
    if folder.name == "commonsenseqa":
        items = map(json.loads, (folder / "dev_rand_split.jsonl").read_text().splitlines())
        return ["ABCDE".index(item["answerKey"]) for item in items]
    if folder.name == "socialiqa":
        folder = zipfile.Path(folder / "socialiqa-train-dev.zip", "socialiqa-train-dev/")
    return [int(line) - 1 for line in (folder / "dev-labels.lst").read_text().split()]


@pytest.mark.parametrize(
    ("name", "file", "train", "dev", "rationales"),
    [
        ("strategyqa", "", 2061, 229, 2290),
        ("commonsenseqa", "", 9741, 1221, 9741),
        ("winogrande", "", 2558, 1267, 0),
        ("socialiqa", "socialiqa-train-dev.zip", 33410, 1954, 0),
    ],
)
def test_the_real_releases(real_data, load, name, file, train, dev, rationales):
    items = load(name, source=real_data / name / file)
    assert Counter(item["split"] for item in items) == {"train": train, "dev": dev}
    assert [item["answer"] for item in items[train:]] == published_dev_answers(real_data / name)
    assert len({item["item_id"] for item in items}) == train + dev
    assert sum(item["rationale"] is not None for item in items) == rationales
