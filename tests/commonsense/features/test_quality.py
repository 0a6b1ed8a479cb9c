import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

from recallscope.commonsense.features import corpus
from recallscope.commonsense.features.autoencoders import load_autoencoder
from recallscope.commonsense.features.firings import Firings
from recallscope.commonsense.features.latents import AnchoredPrompt, active_latents
from recallscope.commonsense.features.quality import Survey, spliced_losses
from recallscope.commonsense.features.training import train
from recallscope.tables.store import Store
from tests.commonsense.features.samples import hooked, pin_of, plan_in, texts_of
from tests.tiny import plain_model

MODULES = {"gemma2": "layers.1.post_feedforward_layernorm", "gpt2": "h.1.mlp"}


class Trained:
    def __init__(self, model, plain, module, folder):
        self.model, self.plain, self.module = model, plain, module
        self.coder = load_autoencoder(pin_of(train(model, plan_in(folder))[1]), model)
        self.texts = texts_of(model, folder / "cache")
        self.tokens = [torch.tensor(text.tokens(range(len(text)))).long() for text in self.texts]
        self.training, self.held_out = (hooked(plain, module, each)[0][:, 1:] for each in self.tokens)
        self.firings = Firings(model, range(self.coder.latents), 2, 3)
        self.survey = Survey(self.coder, *self.texts, self.firings)


@pytest.fixture(scope="module", params=list(MODULES))
def trained(request, tiny, tiny_folder, tmp_path_factory):
    family, folder = request.param, tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "_CHUNK_TOKENS", 256)
        yield Trained(tiny(family), plain_model(tiny_folder(family)), MODULES[family], folder)


def test_variances_are_those_of_a_plain_computation_without_first_tokens(trained):
    rows, held_out = trained.survey.reconstructions(), trained.held_out.flatten(0, 1)
    training = trained.training.flatten(0, 1)
    centred = (held_out - training.mean(0)).numpy()
    axes = np.linalg.svd((training - training.mean(0)).numpy(), full_matrices=False)[2][:4]
    expected = {
        "tokens": len(held_out),
        "variance": float(held_out.var(0, correction=0).sum()) * len(held_out),
        "pca_error": float(np.square(centred - centred @ axes.T @ axes).sum()),
        "error": float((held_out - trained.coder(held_out)[1]).square().sum()),
    }
    assert {key: sum(row[key] for row in rows) for key in expected} == pytest.approx(expected, rel=1e-3)
    assert expected["error"] < expected["pca_error"]


def test_the_census_and_the_contexts_follow_from_the_activations(trained):
    held_out = trained.coder(trained.held_out.flatten(0, 1))[0]
    active = torch.cat([trained.coder(trained.training.flatten(0, 1))[0], held_out])
    census = trained.survey.census()
    assert census["dead"] == (active.sum(0) == 0).sum()
    assert census["silent_held_out"] == (held_out.sum(0) == 0).sum()
    tokens, frequencies = trained.tokens[0][:, 1:].flatten(), (active > 0).numpy().mean(0)
    active = active[: len(tokens)]  # held-out text describes no latent
    activating, passages = trained.firings.words(), trained.firings.passages()
    assert list(activating) == active.sum(0).nonzero()[:, 0].tolist()
    for latent, found in activating.items():
        strengths, order = active[:, latent].sort(descending=True)
        texts = [trained.model.decode([token]) for token in tokens[order[strengths > 0]].tolist()]
        assert texts[0].strip() in found[0]
        assert f"«{texts[0]}»" in passages[latent][0]
        assert trained.survey.frequency(latent) == pytest.approx(frequencies[latent], abs=1e-3)


def test_a_latent_is_shown_by_whole_words_each_once(model):
    tokens = model.encode("Who? the Zebras, zebras and Emoji.")
    spelt = [
        index for index, text in enumerate(model.token_texts(tokens)) if text.strip() in ("b", "z", ",", "j")
    ]
    active = torch.zeros(len(tokens), 2)
    active[spelt, 1] = torch.arange(len(spelt), 0, -1.0)
    firings = Firings(model, [0, 1], 1, 3)
    firings.add(np.array([tokens]), active[1:].to_sparse())
    assert firings.words() == {1: ["Zebras", ",", "Emoji"]}
    assert firings.passages()[0] == []


def test_spliced_losses_are_those_of_an_ordinary_hook(trained):
    rows, tokens = spliced_losses(trained.survey, trained.texts[1], 48, Store()), trained.tokens[1][:3]
    later = {
        "loss": lambda values: values,
        "spliced_loss": lambda values: trained.coder(values.flatten(0, 1))[1].view_as(values),
        "ablated_loss": lambda values: trained.training.mean((0, 1)).expand_as(values),
    }
    for name, change in later.items():

        def edit(output, change=change):
            return torch.cat([output[:, :1], change(output[:, 1:])], 1)

        logits = hooked(trained.plain, trained.module, tokens, edit)[1]
        expected = cross_entropy(logits[:, 1:-1].mT, tokens[:, 2:], reduction="none").mean(1)
        assert [row[name] for row in rows] == pytest.approx([*expected.tolist(), *[None] * 17], abs=1e-4)


def test_each_items_top_latents_are_those_of_a_plain_pass(trained):
    texts = ["The river runs through Japan.", "The river was born in the old town of France."]
    readings = [
        AnchoredPrompt(
            "set", str(index), "cot", trained.model.encode(text), {"response": 5, "concept": 3 + index}
        )
        for index, text in enumerate(texts)
    ]
    rows = active_latents(trained.model, [(trained.coder, ["concept"])], readings, 3, 4, Store())
    for reading in readings:
        values = hooked(trained.plain, trained.module, [reading.tokens])[0][:, reading.positions["concept"]]
        best = trained.coder(values)[0][0].topk(3)
        own = [row for row in rows if row["item_id"] == reading.item_id]
        assert [row["latent"] for row in own] == best.indices.tolist()
        assert_close(torch.tensor([row["activation"] for row in own]), best.values, atol=1e-4, rtol=1e-4)
        assert all(len({token.casefold() for token in row["tokens"]}) == 4 for row in own)
