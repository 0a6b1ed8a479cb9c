"""Finding the neurons that hold a fact."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import pandas as pd
import torch
from torch import Tensor

from recallscope.config.twohop import Locate, Selection
from recallscope.errors import RecallscopeError
from recallscope.methods import arguments
from recallscope.methods.attribution import Attribution, attribute_tokens, without_unconverged
from recallscope.methods.selection import Neuron, shared_neurons
from recallscope.model.model import Model

Localizer = Literal["integrated_gradients"]

_STUDY = Selection()
_PROMPTS_A_PASS = 8
_UNLIKELY = 0.01


@torch.inference_mode(False)
def find_neurons(
    model: Model,
    prompts: str | Iterable[str],
    answer: str,
    *,
    localizer: Localizer = "integrated_gradients",
    subject: str | None = None,
    rivals: Sequence[str] = (),
    top: int | None = None,
    threshold: float = _STUDY.threshold,
    sharing: float = _STUDY.sharing,
    skip_layers: Sequence[int] = (),
    keep_unconverged: bool = False,
) -> pd.DataFrame:
    """A fact's neurons, from prompts that all go on with `answer`, such as " Paris". The highest is first.

    As in the workflow, a prompt keeps the neurons above `threshold` times its top score. The fact's neurons
    are kept by more than the share `sharing` of the prompts, and by two unless there is only one. With `top`
    you get that many neurons with the highest scores instead. Layers whose sum has not converged are left
    out, unless `keep_unconverged`. Integrated gradients need no `subject` or `rivals`, and ignore them.

    The columns are `layer`, `neuron`, the means over the prompts of `score` and of the `activation` at the
    last token, and the `share` of the prompts that keep the neuron. `attrs` has the layers `left_out`, and
    the `probabilities` of the answer's first token after each prompt.
    """
    arguments.check_model(model)
    model.anatomy.require_parts("find_neurons")
    arguments.check_choice("localizer", localizer, get_args(Localizer))
    if top is not None:
        arguments.check_count("top", top)
    with arguments.in_one_line():
        rule = Selection(threshold=threshold, sharing=sharing)
        settings = Locate.model_validate({"skip_layers": skip_layers, "keep_unconverged": keep_unconverged})
    texts = _prompts(model, prompts, answer)
    found = _attributions(model, texts, answer, settings)
    probabilities = {text: float(each.probabilities[0]) for text, each in zip(texts, found, strict=True)}
    if unlikely := [text for text in texts if probabilities[text] < _UNLIKELY]:
        warnings.warn(
            f"The probability of {answer!r} is below {_UNLIKELY:.0%} after {len(unlikely)} of the prompts, "
            f"such as ...{unlikely[0][-40:]!r}. Their neurons may hold no fact.",
            stacklevel=3,
        )
    scores = torch.stack([each.scores for each in found])
    kept = scores > rule.threshold * scores.amax((1, 2), keepdim=True).clamp(min=0)
    left_out = sorted({*settings.skip_layers, *(() if settings.keep_unconverged else found[0].unconverged)})
    chosen = _shared(kept, rule.sharing) if top is None else _highest(scores.mean(0), top, left_out)
    layer, neuron = torch.tensor(chosen, dtype=torch.long).view(-1, 2).T
    means = {"score": scores, "activation": torch.stack([each.activations for each in found]), "share": kept}
    table = pd.DataFrame(
        {"layer": layer.numpy(), "neuron": neuron.numpy()}
        | {name: values[:, layer, neuron].double().mean(0).numpy() for name, values in means.items()}
    ).sort_values("score", ascending=False, kind="stable", ignore_index=True)
    table.attrs = {"left_out": left_out, "probabilities": probabilities}
    return table


def _prompts(model: Model, prompts: str | Iterable[str], answer: str) -> list[str]:
    """Each prompt once: a repeated one would vote twice."""
    arguments.check_text("answer", answer)
    texts = list(prompts) if isinstance(prompts, Iterable) and not isinstance(prompts, str) else [prompts]
    if not texts or isinstance(prompts, pd.DataFrame):
        raise RecallscopeError("`prompts` must be a text, or a list of one or more.")
    for number, text in enumerate(texts):
        arguments.prompt_tokens(model, text, f"prompts[{number}]")
        arguments.warn_if_joined(text, answer)
    return list(dict.fromkeys(texts))


def _attributions(model: Model, prompts: list[str], answer: str, settings: Locate) -> list[Attribution]:
    asked = [model.encode_answer(prompt, answer) for prompt in prompts]
    options = settings.model_dump(include={"steps", "method", "answer_prefix", "skip_layers"})
    found = [
        attribution
        for start in range(0, len(asked), _PROMPTS_A_PASS)
        for attribution in attribute_tokens(
            model, asked[start : start + _PROMPTS_A_PASS], gaps=True, **options
        )
    ]
    return found if settings.keep_unconverged else without_unconverged(found)


def _shared(kept: Tensor, sharing: float) -> list[Neuron]:
    sets = [{(layer, neuron) for layer, neuron in each.nonzero().tolist()} for each in kept]
    return shared_neurons(sets, sharing) if len(sets) > 1 else sorted(sets[0])


def _highest(scores: Tensor, count: int, left_out: list[int]) -> list[Neuron]:
    scores = scores.index_fill(0, torch.tensor(left_out, dtype=torch.long), -torch.inf)
    places = scores.ravel().topk(min(count, int(scores.isfinite().sum()))).indices
    return [divmod(place, scores.shape[1]) for place in places.tolist()]
