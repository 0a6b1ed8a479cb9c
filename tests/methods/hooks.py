"""Each method again, with torch's hooks on a model that holds none of our code."""

from contextlib import ExitStack

import torch

PROMPT, OTHER = "The author of the book was born in", "The author of the old town runs through that"


def parts(hf):
    """The blocks, the down projections, attention's output projections, and the final norm."""
    body = getattr(hf, "transformer", None) or hf.get_decoder()
    if hasattr(body, "h"):
        return body.h, [b.mlp.c_proj for b in body.h], [b.attn.c_proj for b in body.h], body.ln_f
    blocks = body.layers
    return blocks, [b.mlp.down_proj for b in blocks], [b.self_attn.o_proj for b in blocks], body.norm


def unembedded(hf, streams):
    logits = hf.get_output_embeddings()(parts(hf)[3](streams))
    cap = getattr(hf.config, "final_logit_softcapping", None)
    return (logits / cap).tanh() * cap if cap else logits


@torch.no_grad()
def lens(hf, tokens, token, site="resid_post"):
    seen = {"resid_pre": [], "resid_mid": [], "resid_post": []}
    with ExitStack() as hooks:
        for block in parts(hf)[0]:
            names = ("ln_2", "pre_feedforward_layernorm", "post_attention_layernorm")
            middle = next(getattr(block, name) for name in names if hasattr(block, name))
            for module, name in [(block, "resid_pre"), (middle, "resid_mid")]:
                hooks.enter_context(
                    module.register_forward_pre_hook(lambda _, x, n=name: seen[n].append(x[0]))
                )
            hooks.enter_context(block.register_forward_hook(lambda _, __, y: seen["resid_post"].append(y)))
        hf(torch.tensor([tokens]))
    at = {name: torch.cat(values) for name, values in seen.items()}
    at |= {"attn_out": at["resid_mid"] - at["resid_pre"], "mlp_out": at["resid_post"] - at["resid_mid"]}
    return unembedded(hf, at[site]).log_softmax(-1)[..., token]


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
    alone = torch.zeros(2, getattr(hf.config, "n_inner", None) or hf.config.intermediate_size)
    alone[0, neuron] = 1
    with_it, without = down(alone)
    added = getattr(block, "post_feedforward_layernorm", lambda x: x)(with_it - without)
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
    size = len(own[0]) // hf.config.num_attention_heads
    mixed = [torch.cat([theirs[:size], ours[size:]]) for ours, theirs in zip(own, others, strict=True)]
    patched = [run(clean, [*own[:i], mixed[i], *own[i + 1 :]])[0] for i in range(len(own))]
    return (torch.stack(patched) - logit) / logit.abs()
