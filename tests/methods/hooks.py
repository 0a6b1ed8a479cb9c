"""Each method again, with torch's hooks on a model that holds none of our code."""

from contextlib import ExitStack

import torch

PROMPT, OTHER = "The author of the book was born in", "The author of the old town runs through that"


def named(module, *endings):
    return next(each for name, each in module.named_modules() if name.endswith(endings))


def blocks_of(hf):
    return named(hf.base_model.get_decoder(), "layers", "h")


def parts(hf):
    """The blocks, the down projections, attention's output projections, and the final norm."""
    blocks = blocks_of(hf)
    downs = [named(block.mlp, "down_proj", "c_proj", "fc_out", "4h_to_h") for block in blocks]
    outs = [named(block, "o_proj", "attn.c_proj", "out_proj", "attention.dense") for block in blocks]
    return blocks, downs, outs, final_norm(hf)


def final_norm(hf):
    children = dict(hf.base_model.get_decoder().named_children())
    return next(children[name] for name in ("norm", "ln_f", "final_layer_norm", "norm_f") if name in children)


def unembedded(hf, streams):
    logits = hf.get_output_embeddings()(final_norm(hf)(streams)) / getattr(hf.config, "logits_scaling", 1)
    cap = getattr(hf.config, "final_logit_softcapping", None)
    return (logits / cap).tanh() * cap if cap else logits


@torch.no_grad()
def streams(hf, tokens, site):
    """[layers, positions, width]. `resid_mid` is what a block returns when its MLP says nothing."""
    if site in ("attn_out", "mlp_out"):
        before, after = ("resid_pre", "resid_mid") if site == "attn_out" else ("resid_mid", "resid_post")
        return streams(hf, tokens, after) - streams(hf, tokens, before)
    seen = []
    for block in blocks_of(hf):
        with ExitStack() as hooks:
            if site == "resid_mid":
                hooks.enter_context(block.mlp.register_forward_hook(lambda _, __, y: 0 * y))
            keep = block.register_forward_hook(
                lambda _, x, y: seen.append(x[0] if site == "resid_pre" else y)
            )
            hooks.enter_context(keep)
            hf(torch.tensor([tokens]))
    return torch.cat(seen)


@torch.no_grad()
def lens(hf, tokens, token, site="resid_post"):
    return unembedded(hf, streams(hf, tokens, site)).log_softmax(-1)[..., token]


@torch.no_grad()
def reply(hf, tokens, count, neurons=(), factor=0.0, start=0):
    def scale(neuron):
        def hook(_, inputs):
            values = inputs[0].clone()
            values[:, start:, neuron] *= factor
            return values

        return hook

    written = []
    with ExitStack() as hooks:
        for layer, neuron in neurons:
            hooks.enter_context(parts(hf)[1][layer].register_forward_pre_hook(scale(neuron)))
        while len(written) < count:
            token = int(hf(torch.tensor([tokens + written])).logits[0, -1].argmax())
            if token == hf.config.eos_token_id:
                break
            written.append(token)
    return written


@torch.no_grad()
def promotion(hf, layer, neuron):
    block, down = parts(hf)[0][layer], parts(hf)[1][layer]
    alone = torch.zeros(2, getattr(down, "in_features", None) or len(down.weight))
    alone[0, neuron] = 1
    with_it, without = down(alone)
    added = getattr(block, "post_feedforward_layernorm", lambda x: x)(with_it - without)
    added = added * getattr(block, "residual_multiplier", 1)
    return unembedded(hf, added) - unembedded(hf, 0 * added)


def attribution(hf, tokens, target, steps=20):
    """The scores, and the activations at the last position."""
    alphas = torch.arange(1, steps + 1)[:, None] / steps
    found = []
    for down in parts(hf)[1]:
        seen = []

        def scale(_, inputs, seen=seen):
            values = inputs[0].detach().clone()
            seen += [values[0, -1].clone(), (alphas * values[:, -1]).requires_grad_()]
            values[:, -1] = seen[1]
            return values

        with down.register_forward_pre_hook(scale):
            probability = hf(torch.tensor([tokens] * steps)).logits[:, -1].softmax(-1)[:, target]
        found.append([seen[0] * torch.autograd.grad(probability.sum(), seen[1])[0].mean(0), seen[0]])
    return [torch.stack(each) for each in zip(*found, strict=True)]


@torch.no_grad()
def first_heads_patched(hf, clean, other, target):
    """The effect of head 0 of each layer, through the MLPs."""
    projections = parts(hf)[2]

    def run(tokens, held=None):
        seen = []

        def hook(_, inputs):
            values = inputs[0].clone()
            if held:
                values[0, -1] = held[len(seen)]
            seen.append(values[0, -1])
            return values

        with ExitStack() as hooks:
            for projection in projections:
                hooks.enter_context(projection.register_forward_pre_hook(hook))
            return hf(torch.tensor([tokens])).logits[0, -1, target], seen

    (logit, own), (_, others) = run(clean), run(other)
    size = len(own[0]) // hf.config.get_text_config().num_attention_heads
    mixed = [torch.cat([theirs[:size], ours[size:]]) for ours, theirs in zip(own, others, strict=True)]
    patched = [run(clean, [*own[:i], mixed[i], *own[i + 1 :]])[0] for i in range(len(own))]
    return (torch.stack(patched) - logit) / logit.abs()
