"""Adapters, damaged folders, and the revision of a user's own folder."""

import json
import os
import shutil
import warnings

import pytest
import torch
from peft import IA3Config, LoraConfig, PromptTuningConfig, get_peft_model
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

import recallscope
from recallscope import RecallscopeError, load_model
from recallscope.config.models import ModelSettings
from recallscope.config.resources import billions_of
from recallscope.config.settings import load_settings
from recallscope.model.delta import save_delta
from recallscope.services import digests
from recallscope.services.model_folders import former_revision
from recallscope.services.model_sources import local_revision, outline_of, pin_model
from recallscope.tables.store import Store
from tests.methods import hooks
from tests.methods.hooks import OTHER, PROMPT
from tests.scripted_hub import hub_with
from tests.tiny import plain_model, save_tiny_model, tiny_tokenizer

TOKENS = torch.tensor([[5, 60, 7, 80]])
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0a\nsize 123\n"


@pytest.fixture
def base(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder("llama3"), tmp_path / "base")


def save_adapter(base, folder, config=None, seed=0, vocabulary=None):
    """Returns the adapted model, unmerged."""
    torch.manual_seed(seed)
    hf = plain_model(base)
    hf.resize_token_embeddings(vocabulary, mean_resizing=False)
    with warnings.catch_warnings(action="ignore"):
        adapted = get_peft_model(hf, config or LoraConfig(r=2, target_modules="all-linear"))
        for parameter in filter(lambda each: each.requires_grad, adapted.parameters()):
            parameter.data += 0.1 * torch.randn_like(parameter)
        adapted.save_pretrained(folder, save_embedding_layers=bool(vocabulary))
    return adapted.eval().requires_grad_(False)


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("place", ["beside", "alone", "named"])
def test_every_method_sees_an_adapter(base, tmp_path, place):
    before, folder = load_model(base).identity, base if place == "beside" else tmp_path / "adapter"
    adapted = save_adapter(base, folder).get_base_model()
    if place == "named":
        edit_json(folder / "adapter_config.json", base_model_name_or_path="/on/another/machine")
        with pytest.raises(RecallscopeError, match=r"adapter_config\.json names its base.*as `adapter`"):
            load_model(folder)
    model = load_model(base, adapter=folder) if place == "named" else load_model(folder)
    tokens, answer = model.encode_answer(PROMPT, " France")
    theirs = hooks.attribution(adapted, tokens, *answer)[0]
    with warnings.catch_warnings(action="ignore"):
        ours = recallscope.attribute(model, PROMPT, " France", method="exact")
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()
    patched = hooks.first_heads_patched(adapted, tokens, model.encode(OTHER), 50)
    assert_close(recallscope.path_patch(model, PROMPT, OTHER, 50)[:, 0], patched, atol=1e-4, rtol=1e-3)
    assert model.identity != before


@pytest.mark.parametrize(
    ("config", "added"),
    [
        (LoraConfig(r=2, target_modules=["lm_head", "embed_tokens", "down_proj"]), 0),
        (LoraConfig(r=2, target_modules=["down_proj"], modules_to_save=["lm_head"], use_dora=True), 0),
        (LoraConfig(r=2, target_modules=["q_proj"]), 8),
        (IA3Config(target_modules=["v_proj", "down_proj"], feedforward_modules=["down_proj"]), 0),
    ],
    ids=["tied ends", "dora", "added tokens", "ia3"],
)
def test_other_adapters_keep_their_logits(tmp_path, config, added):
    base = save_tiny_model("llama3", tmp_path / "base", tie_word_embeddings=True)
    tokenizer = tiny_tokenizer("llama3")
    tokenizer.add_tokens([f"<new{number}>" for number in range(added)])
    adapted = save_adapter(base, tmp_path / "adapter", config, vocabulary=len(tokenizer) if added else None)
    tokenizer.save_pretrained(tmp_path / "adapter")
    model = load_model(tmp_path / "adapter")
    assert_close(model.hf(TOKENS).logits, adapted(TOKENS).logits, atol=1e-4, rtol=1e-3)
    assert len(model.tokenizer) == model.vocabulary == len(tokenizer)


@pytest.mark.parametrize("lists", [True, False])
def test_an_adapter_comes_from_the_hub(base, tmp_path, monkeypatch, lists):
    adapted = save_adapter(base, tmp_path / "adapter")
    files = {path.name: path.read_bytes() for path in (tmp_path / "adapter").iterdir()}
    with hub_with(files, monkeypatch, tmp_path / "cache", lists):
        assert_close(load_model("owner/name").hf(TOKENS).logits, adapted(TOKENS).logits, atol=1e-4, rtol=1e-3)


def test_an_adapter_that_does_not_fit_is_refused(base, tmp_path):
    folder = tmp_path / "adapter"
    for changes, reason in [
        ({"num_hidden_layers": 2}, "its weights lack"),
        ({"num_hidden_layers": 4}, "no place for"),
        ({"intermediate_size": 40}, "size mismatch"),
    ]:
        other = save_tiny_model("llama3", tmp_path / "other", **changes)
        save_adapter(other, folder, LoraConfig(r=2, target_modules=["down_proj"]))
        with pytest.raises(RecallscopeError, match=f"^The adapter in {folder} .*{reason}[^\n]*$"):
            load_model(base, adapter=folder)
    save_adapter(base, folder, PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2))
    with pytest.raises(RecallscopeError, match="adds to the prompt"):
        load_model(folder)


def test_an_adapter_is_never_merged_twice(base):
    save_adapter(base, base)
    with pytest.raises(RecallscopeError, match="would be merged twice"):
        load_model(base, adapter=base / ".." / base.name)


def test_a_pin_has_the_shape_that_the_configuration_leaves_out_or_names_otherwise(tmp_path):
    def shape(folder, **more):
        pin = pin_model("it", ModelSettings(source=str(folder), **more))
        return pin["layers"], pin["heads"], pin["neurons"]

    gemma = save_tiny_model("gemma3", tmp_path / "gemma", num_attention_heads=8)
    text = json.loads((gemma / "config.json").read_text())["text_config"]
    del text["num_attention_heads"]  # the default, which the published 4B model leaves out
    edit_json(gemma / "config.json", text_config=text)
    assert shape(gemma) == (3, 8, 48)

    opt = save_tiny_model("opt", tmp_path / "opt", ffn_dim=40, word_embed_proj_dim=32)
    parts = {"final_norm": "final_layer_norm", "rotary": None, "attention_out": "self_attn.out_proj"}
    parts |= {"before_mlp": "final_layer_norm", "mlp": "fc1", "activation": "activation_fn", "down": "fc2"}
    assert shape(opt, family=parts) == (3, 4, 40)


def test_an_adapter_asks_a_cluster_for_its_bases_size(tmp_path):
    (folder := tmp_path / "tuned-on-5m").mkdir()
    (folder / "adapter_config.json").write_text('{"base_model_name_or_path": "meta-llama/Llama-2-70b-hf"}')
    assert billions_of(ModelSettings(source=str(folder))) == 70


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def in_shards(folder):
    hf = plain_model(folder)
    (folder / "model.safetensors").unlink()
    hf.save_pretrained(folder, max_shard_size="60KB")
    return sorted(folder.glob("model-*"))[1]


def as_pickle(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder / "pytorch_model.bin"


def with_more_tokens(folder):
    tokenizer = tiny_tokenizer("llama3")
    tokenizer.add_special_tokens({"eos_token": "<end>"})
    tokenizer.save_pretrained(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "tokenizer.json").unlink(), "has no tokenizer: it lacks tokenizer.json"),
        (lambda at: cut(at / "tokenizer.json"), "tokenizer.json is cut short"),
        (lambda at: (at / "tokenizer.json").write_text("{}"), "tokenizer.json cannot be loaded"),
        (lambda at: (at / "tokenizer.json").write_bytes(POINTER), "tokenizer.json is only a Git LFS pointer"),
        (lambda at: (at / "model.safetensors").write_bytes(POINTER), "model.safetensors is only a Git LFS"),
        (lambda at: cut(at / "model.safetensors"), "model.safetensors is cut short"),
        (lambda at: (at / "model.safetensors").unlink(), "has no weights: it lacks model.safetensors"),
        (lambda at: (at / "vocab.json").symlink_to("../blobs/1"), "vocab.json is a link to nothing"),
        (lambda at: (at / "tokenizer.json").rename(at / "vocab.json"), "merges.txt is missing"),
        (lambda at: cut(at / "config.json"), "config.json is cut short"),
        (lambda at: in_shards(at).unlink(), r"model-00002-of-\d+.safetensors is missing"),
        (lambda at: cut(as_pickle(at)), "pytorch_model.bin is cut short"),
        (lambda at: edit_json(at / "config.json", vocab_size=300), "config.json does not fit the weights"),
        (with_more_tokens, "tokenizer.json is another model's"),
        (lambda at: save_tiny_model("llama3", at, vocab_size=300), "tokenizer.json is another model's"),
        (lambda at: save_tiny_model("llama3", at, vocab_size=5000), "tokenizer.json is another model's"),
    ],
)
def test_a_damaged_folder_gets_one_line_that_names_the_file(base, damage, message):
    damage(base)
    with pytest.raises(RecallscopeError, match=f"^{base}[^\n]*{message}[^\n]*$"):
        load_model(base)
    local_revision(ModelSettings(source=str(base)))  # the DAG can still be built


def test_a_revision_follows_the_content_that_matters(base, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(digests, "_LARGE", 0)
    monkeypatch.setattr(digests, "SETTLED_SECONDS", 0)
    save_adapter(base, tmp_path / "adapter")
    settings, weights = ModelSettings(source=str(tmp_path / "adapter")), base / "model.safetensors"
    seen, was = [local_revision(settings)], weights.stat()
    (base / "notes.txt").write_text("a stray file")
    with monkeypatch.context() as unread:
        unread.setattr(digests, "_read_whole", lambda path: pytest.fail(f"{path} was read again"))
        assert local_revision(settings) == seen[0]
    save_file(
        {name: -value for name, value in load_file(weights).items()}, tmp_path / "new", {"format": "pt"}
    )
    weights.write_bytes((tmp_path / "new").read_bytes())
    os.utime(weights, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert weights.stat().st_size == was.st_size
    seen.append(local_revision(settings))
    save_adapter(base, tmp_path / "adapter", seed=1)
    assert len({*seen, local_revision(settings)}) == 3
    assert local_revision(ModelSettings(source="owner/name")) is None


def test_a_delta_that_counted_stray_files_in_its_bases_revision_still_opens(base, tmp_path):
    assert load_model(base).identity["revision"] == former_revision(base)
    (base / "trainer_state.json").write_text("{}")
    save_delta(
        tmp_path / "delta", {"model.norm.weight": {"values": torch.ones(32)}}, "it", former_revision(base)
    )
    tuned = load_model(base, delta=tmp_path / "delta")
    assert tuned.identity["revision"] != former_revision(base)
    assert (tuned.hf.model.norm.weight == 1).all()


def test_what_a_model_allows_is_known_from_its_configuration_alone(tiny_folder, tmp_path, monkeypatch):
    seen, own = Store(), str(tiny_folder("gpt2"))
    assert outline_of(ModelSettings(source=own), seen, False) == (None, "")
    assert outline_of(ModelSettings(source=own, family="other"), seen, False).undescribed == "gpt2"
    files = {"config.json": b'{"model_type": "mixtral"}', "chat_template.jinja": b"<think>"}
    with hub_with(files | {"model.safetensors": b"large"}, monkeypatch, tmp_path):
        found = [outline_of(ModelSettings(source="owner/name"), seen, asks) for asks in (False, True, False)]
    assert found == [(None, None), ("mixtral", "<think>"), ("mixtral", "<think>")]
    assert not list(tmp_path.rglob("model.safetensors"))


def test_revisions_of_one_model_are_listed_after_its_name():
    models = {"pythia": {"source": "EleutherAI/pythia-160m", "dtype": "bfloat16"}}
    settings = load_settings({"models": models, "twohop": {"models": ["pythia@step1000, main", "a/b@v2"]}})
    found = {
        label: (each.source, each.revision, each.dtype) for label, each in settings.models_by_label().items()
    }
    assert list(found.items())[:3] == [
        ("pythia-step1000", ("EleutherAI/pythia-160m", "step1000", "bfloat16")),
        ("pythia-main", ("EleutherAI/pythia-160m", "main", "bfloat16")),
        ("b-v2", ("a/b", "v2", "float32")),
    ]


def test_a_folder_has_no_revisions_to_list(base):
    with pytest.raises(RecallscopeError, match="'mine@a' names a revision of a folder"):
        load_settings({"models": {"mine": {"source": str(base)}}, "twohop": {"models": ["mine@a,b"]}})
