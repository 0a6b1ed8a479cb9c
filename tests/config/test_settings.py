import pytest

from recallscope.config.settings import Settings, load_settings
from recallscope.errors import RecallscopeError

BAD = {
    "misspelt": ({"sede": 1}, "sede: there is no such setting. Did you mean 'seed'?"),
    "misspelt inside": (
        {"twohop": {"locate": {"shard": 2}}},
        "twohop.locate.shard: there is no such setting. Did you mean 'shards'?",
    ),
    "misspelt in a named entry": (
        {"models": {"mine": {"source": "x", "revison": "main"}}},
        "models.mine.revison: there is no such setting. Did you mean 'revision'?",
    ),
    "misplaced": ({"tau": 0.5}, "tau: there is no such setting. Did you mean 'twohop.shortcuts.tau'?"),
    "too small": (
        {"twohop": {"interventions": {"factor": 0.5}}},
        "twohop.interventions.factor: Input should be greater than 1, not 0.5",
    ),
    "not a number": ({"twohop": {"shortcuts": {"tau": float("nan")}}}, "twohop.shortcuts.tau: .* finite"),
    "no such choice": ({"runtime": {"dtype": "bfloat"}}, "runtime.dtype: .* Did you mean 'bfloat16'?"),
    "no such choice in a list": (
        {"twohop": {"promptings": ["fewshot"]}},
        "twohop.promptings.0: .* Did you mean 'few_shot'?",
    ),
    "missing graph": ({"graph": "nowhere.ttl"}, "graph: there is no file 'nowhere.ttl'"),
    "missing chains": ({"chains": "nowhere.csv"}, "chains: there is no file 'nowhere.csv'"),
    "a brace": ({"results": "run{1}"}, "results: Snakemake would take the brace"),
    "missing key": ({"models": {"mine": {}}}, "models.mine.source: Field required"),
    "a value for a group": ({"twohop": 3}, "twohop: .* not 3"),
    "twice": ({"twohop": {"models": ["a", "a"]}}, "twohop.models: 'a' is listed twice"),
    "one label": ({"twohop": {"models": ["a/m", "b/m"]}}, "'a/m' and 'b/m' would share a label"),
    "less work for no model": (
        {"twohop": {"per_model": {"big": {}}}},
        "'big', which is not in twohop.models",
    ),
    "more work for a model": (
        {
            "twohop": {
                "models": ["m"],
                "promptings": ["no_cot"],
                "per_model": {"m": {"promptings": ["few_shot"]}},
            }
        },
        "few_shot, which is not in twohop.promptings",
    ),
    "under the floor": ({"twohop": {"selection": {"threshold": 0.01}}}, "below locate.floor"),
    "not a partition": ({"cluster": {"partition": "gpu; ls"}}, "cluster.partition: "),
    "a GPU type that the executor refuses": ({"cluster": {"gpu_type": "a100-80"}}, "cluster.gpu_type: "),
}


@pytest.mark.parametrize(("settings", "message"), BAD.values(), ids=BAD)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(RecallscopeError, match=message.replace("?", r"\?")):
        load_settings(settings)


def test_every_problem_is_told_at_once():
    with pytest.raises(RecallscopeError) as raised:
        load_settings({"seed": -1, "dataset": {"size": 0}})
    assert [line.split(":")[0] for line in str(raised.value).splitlines()[1:]] == ["  seed", "  dataset.size"]


def test_a_file_states_only_what_differs():
    settings = load_settings({"twohop": {"locate": {"shards": 3}}})
    assert settings.twohop.locate.shards == 3
    assert settings.twohop.locate.steps == Settings().twohop.locate.steps


def test_text_from_the_command_line_becomes_numbers_and_an_account_stays_text():
    settings = load_settings({"twohop": {"shortcuts": {"tau": "0.7"}}, "cluster": {"account": 2024}})
    assert (settings.twohop.shortcuts.tau, settings.cluster.account) == (0.7, "2024")


@pytest.mark.parametrize(
    "given",
    [
        lambda path: {"chains": path},
        lambda path: {"twohop": {"models": [path]}},
        lambda path: {"commonsense": {"datasets": {"mine": {"source": path}}}},
    ],
)
def test_a_brace_in_any_path_is_refused(tmp_path, given):
    (tmp_path / "a{1}").touch()
    with pytest.raises(RecallscopeError, match=r"take the brace in \S+a\{1\}"):
        load_settings(given(str(tmp_path / "a{1}")))


def test_the_results_may_lie_under_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert load_settings({"results": "~/out"}).results == str(tmp_path / "out")
