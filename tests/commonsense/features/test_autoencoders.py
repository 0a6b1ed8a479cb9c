"""The one file that imports SAELens, which is slow. The libraries write the files and are the reference."""

import json

import numpy as np
import pytest
import sae_lens
import sparsify
import torch
from datasets import Dataset
from huggingface_hub import constants
from sae_lens.loading import pretrained_sae_loaders
from sae_lens.saes.sae import SAEMetadata
from torch.testing import assert_close

from recallscope.commonsense.features.autoencoders import load_autoencoder
from recallscope.commonsense.features.latents import promoted_tokens
from recallscope.config.features import Published
from recallscope.errors import RecallscopeError
from recallscope.model.hook_points import promotion
from recallscope.model.traces import capture
from recallscope.services.autoencoders import files_on_disk, pin_published
from tests.commonsense.features.samples import hooked, pin_of
from tests.tiny import plain_model

pytestmark = pytest.mark.xdist_group("sae_lens")
CLOSE = {"atol": 1e-4, "rtol": 1e-4}
TOKENS = [1, 40, 41, 90, 77, 60]


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """repository -> its snapshot folder in an offline hub cache"""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def snapshot(repository):
        root = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
        (root / "refs").mkdir(parents=True)
        (root / "refs" / "main").write_text("a" * 40)
        return root / "snapshots" / ("a" * 40)

    return snapshot


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.parameters():
        parameter.data = torch.randn_like(parameter) * 0.3
    return module.requires_grad_(False)


def saelens_folder(folder, hook, kind="TopKSAE", notes=None, **options):
    options |= {"k": 4} if kind == "TopKSAE" else {}
    metadata = SAEMetadata(hook_name=hook, **notes or {})
    config = getattr(sae_lens, f"{kind}Config")(**{"d_in": 32, "d_sae": 50} | options, metadata=metadata)
    sae = randomised(getattr(sae_lens, kind)(config))
    sae.save_model(folder)
    return sae


def gemma_scope_folder(folder, width=32):
    """Google's layout. No library writes it, so SAELens reads it back as the reference."""
    shapes = {"W_enc": (width, 50), "W_dec": (50, width), "b_enc": 50, "b_dec": width, "threshold": 50}
    stream = np.random.default_rng(0)
    folder.mkdir(parents=True)
    np.savez(folder / "params.npz", **{k: stream.standard_normal(v, np.float32) for k, v in shapes.items()})
    return folder


def read(model, coder):
    (seen,) = capture(model, [TOKENS], [range(len(TOKENS))], [coder.site], layers=[coder.layer])
    return coder(seen[coder.site][0])


@pytest.mark.parametrize(
    ("kind", "module"), [("mlp", "layers.1.post_feedforward_layernorm"), ("res", "layers.1")]
)
def test_gemma_scope_from_the_catalogue_equals_saelens(tiny, tiny_folder, hub, tmp_path, kind, module):
    release, name = f"gemma-scope-9b-pt-{kind}-canonical", "layer_1/width_16k/canonical"
    entry = pretrained_sae_loaders.get_pretrained_saes_directory()[release]
    gemma_scope_folder(hub(entry.repo_id) / entry.saes_map[name])
    pin = pin_published(Published(source=release, path="layer_{layer}/width_16k/canonical"), 1, tmp_path)
    assert pin["neuronpedia"] == f"gemma-2-9b/1-gemmascope-{kind}-16k"

    def tiny_sizes(cfg_overrides, **options):
        sizes = cfg_overrides | {"d_in": 32, "d_sae": 50}
        return pretrained_sae_loaders.gemma_2_sae_huggingface_loader(cfg_overrides=sizes, **options)

    reference = sae_lens.SAE.from_pretrained(release, name, converter=tiny_sizes).requires_grad_(False)
    inputs = hooked(plain_model(tiny_folder("gemma2")), module, [TOKENS])[0][0]
    found = read(tiny("gemma2"), load_autoencoder(pin | {"layer": 1}, tiny("gemma2")))
    assert_close(found, (reference.encode(inputs), reference(inputs)), atol=1e-3, rtol=1e-4)


def test_gemma_scope_for_attention_reads_the_heads(tiny, tmp_path):
    model = tiny("gemma2")
    coder = load_autoencoder(
        pin_of(gemma_scope_folder(tmp_path / "gemma-scope-2b-pt-att/layer_1/w", 48)), model
    )
    assert read(model, coder)[1].shape == (len(TOKENS), 48)
    assert len(promoted_tokens(model, coder, [3], 4)[3]) == 4


@pytest.mark.parametrize(
    ("family", "hook", "module", "kind", "options"),
    [
        ("gemma2", "blocks.1.hook_mlp_out", "layers.1.post_feedforward_layernorm", "JumpReLUSAE", {}),
        ("gemma2", "model.layers.1.mlp", "layers.1.mlp", "GatedSAE", {}),
        ("llama2", "blocks.2.hook_resid_pre", "layers.1", "StandardSAE", {"apply_b_dec_to_input": False}),
        ("qwen2", "blocks.1.hook_attn_out", "layers.1.self_attn", "TopKSAE", {}),
        ("gpt2", "blocks.1.hook_mlp_out", "h.1.mlp", "TopKSAE", {"normalize_activations": "layer_norm"}),
    ],
    ids=["after the norm", "before the norm", "next layer's input", "attention", "normalised"],
)
def test_saelens_files_are_read_at_their_hook(
    tiny, tiny_folder, tmp_path, family, hook, module, kind, options
):
    sae = saelens_folder(tmp_path, hook, kind, **options)
    inputs = hooked(plain_model(tiny_folder(family)), module, [TOKENS])[0][0]
    found = read(tiny(family), load_autoencoder(pin_of(tmp_path), tiny(family)))
    assert_close(found, (sae.encode(inputs), sae(inputs)), **CLOSE)


def test_a_release_gets_its_scaling_and_centred_inputs(tiny, tiny_folder, hub, tmp_path):
    release, hook = "gpt2-small-mlp-tm", "blocks.1.hook_mlp_out"
    entry = pretrained_sae_loaders.get_pretrained_saes_directory()[release]
    folder = hub(entry.repo_id) / entry.saes_map[hook]
    saelens_folder(folder, hook, "StandardSAE", normalize_activations="expected_average_only_in")
    with pytest.raises(RecallscopeError, match="need a scaling"):
        load_autoencoder(pin_of(folder), tiny("gpt2"))
    old = {"d_in": 32, "d_sae": 50, "dtype": "float32", "hook_point": hook, "normalize_activations": True}
    (folder / "cfg.json").write_text(json.dumps(old))  # as the versions before 6 wrote it
    inputs = hooked(plain_model(tiny_folder("gpt2")), "h.1.mlp", [TOKENS])[0][0]
    with pytest.warns(UserWarning, match="model_from_pretrained_kwargs"):
        pin = pin_published(Published(source=release, path="blocks.{layer}.hook_mlp_out"), 1, tmp_path)
        active, made = read(tiny("gpt2"), load_autoencoder(pin | {"layer": 1}, tiny("gpt2")))
        reference = sae_lens.SAE.from_pretrained(release, hook).requires_grad_(False)
    means = inputs.mean(-1, keepdim=True)
    assert_close(
        (active, made), (reference.encode(inputs - means), reference(inputs - means) + means), **CLOSE
    )


@pytest.mark.parametrize(("family", "module"), [("gemma2", "layers.1.mlp"), ("gpt2", "h.1")])
def test_what_sparsifys_trainer_wrote_is_read_at_its_module(tiny, tiny_folder, hub, tmp_path, family, module):
    plain, run = plain_model(tiny_folder(family)), hub("someone/autoencoders")
    config = sparsify.TrainConfig(
        sparsify.SaeConfig(num_latents=50, k=4),
        batch_size=2,
        hookpoints=[module],
        optimizer="adam",
        log_to_wandb=False,
        save_dir=str(run.parent),
        run_name=run.name,
    )
    trainer = sparsify.Trainer(
        config, Dataset.from_dict({"input_ids": [TOKENS] * 4}).with_format("torch"), plain
    )
    trainer.fit()
    torch.set_float32_matmul_precision("highest")
    published = Published(source="someone/autoencoders", path=module.replace("1", "{layer}"))
    coder = load_autoencoder(pin_published(published, 1, tmp_path) | {"layer": 1}, tiny(family))
    active, made = read(tiny(family), coder)
    expected = trainer.saes[module](hooked(plain, module, [TOKENS])[0][0])
    assert_close(made, expected.sae_out.detach(), **CLOSE)
    assert_close(active.gather(1, expected.latent_indices), expected.latent_acts.detach(), **CLOSE)
    assert active.count_nonzero(1).max() == coder.k == 4


def sparsify_folder(folder, width=32, **options):
    sparsify.SparseCoder(width, sparsify.SaeConfig(num_latents=50, k=4, **options)).save_to_disk(folder)


def damaged(folder):
    sparsify_folder(folder)
    (folder / "sae.safetensors").write_bytes(b"version https://git-lfs")


@pytest.mark.parametrize(
    ("name", "write", "site", "message"),
    [
        ("layers.2.mlp", sparsify_folder, None, "reads layer 2, not 1"),
        ("layers.1", sparsify_folder, "mlp", "reads the site 'residual', not 'mlp'"),
        ("mine", sparsify_folder, None, "nothing says what it reads"),
        ("layers.1.mlp.up_proj", sparsify_folder, "mlp", "is not supported"),
        ("layers.1.mlp", lambda folder: sparsify_folder(folder, 40), None, "reads 40 numbers"),
        ("layers.1.mlp", lambda folder: sparsify_folder(folder, transcode=True), None, "transcoder"),
        ("layers.1.mlp", damaged, None, "cannot be used"),
        ("lens", lambda folder: saelens_folder(folder, "blocks.1.mlp.hook_post"), "mlp", "is not supported"),
        ("gemma-scope-2b-pt-mlp/layer_11/w", gemma_scope_folder, None, "reads layer 11, not 1"),
        ("gemma-scope-2b-pt-transcoders/layer_1/w", gemma_scope_folder, "mlp", "transcoder"),
        ("gone", lambda folder: None, None, "is gone"),
    ],
    ids=[*"layer site unnamed module width transcoder damaged hook".split(), "scope", "scope-tc", "gone"],  # noqa: SIM905
)
def test_an_autoencoder_that_does_not_fit_is_refused(tiny, tmp_path, name, write, site, message):
    write(tmp_path / name)
    with pytest.raises(RecallscopeError, match=message):
        load_autoencoder(pin_of(tmp_path / name, site=site), tiny("llama3"))


def test_sources_that_lack_the_layer_say_so(tmp_path):
    sparsify_folder(tmp_path / "my [saes]" / "layers.1.mlp")
    local = Published(
        source=str(tmp_path / "my [saes]"), path="layers.{layer}.mlp", neuronpedia="m/{layer}-x"
    )
    assert pin_published(local, 1, tmp_path)["neuronpedia"] == "m/1-x"
    assert [file.rpartition("/")[2] for file in files_on_disk(local)] == ["cfg.json", "sae.safetensors"]
    for published, message in [
        (local, "no autoencoder for layer 2"),
        (
            Published(source="gemma-scope-9b-pt-mlp-canonicl"),
            "Did you mean 'gemma-scope-9b-pt-mlp-canonical'",
        ),
        (Published(source="gpt2-small-mlp-tm", path="layer{layer}"), "has no 'layer2'"),
        (Published(source="no/such"), "not a folder"),
    ]:
        with pytest.raises(RecallscopeError, match=message):
            pin_published(published, 2, tmp_path)


def test_promoted_tokens_ignore_the_final_norms_bias(tiny):
    model, directions = tiny("gpt2"), torch.randn(5, 32, generator=torch.Generator().manual_seed(0))
    linear = (directions - directions.mean(1, keepdim=True)) * model.hf.transformer.ln_f.weight
    expected = (linear @ model.hf.lm_head.weight.T).topk(8).indices
    assert promotion(model, (1, "mlp"), directions).topk(8).indices.equal(expected)
