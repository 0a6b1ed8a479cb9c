"""Finding the neurons that hold a fact."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import torch
from torch import Tensor

from recallscope.config.localizers import localizer_versions
from recallscope.config.twohop import Locate, Selection
from recallscope.errors import RecallscopeError
from recallscope.methods import arguments
from recallscope.methods.localizers import localize, localizer_named
from recallscope.methods.probes import Probe, make_probe, sparing_one_each
from recallscope.methods.selection import Neuron, shared_neurons
from recallscope.model.model import Model

_STUDY = Selection()
_UNLIKELY = 0.01


@torch.inference_mode(False)
def find_neurons(
    model: Model,
    prompts: str | Iterable[str],
    answer: str,
    *,
    localizer: str = "integrated_gradients",
    subject: str | None = None,
    rivals: Sequence[str] | Mapping[str, str] = (),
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
    out, unless `keep_unconverged`.

    `localizer` is "integrated_gradients" (the paper's), "contrast", "mask" or "direct". "contrast" needs the
    `subject` as it stands in the prompts, and `rivals`: other answers of the same kind, such as [" Rome"].
    "mask" acts from the `subject` on. It spares the rivals' facts if you give them as {"Italy": " Rome"},
    which "contrast" takes too. The other two ignore both arguments.

    The columns are `layer`, `neuron`, the means over the prompts of `score` and of the `activation` where the
    localizer looks, and the `share` of the prompts that keep the neuron. `attrs` has the layers `left_out`,
    and the `probabilities` of the answer's first token after each prompt.
    """
    arguments.check_model(model)
    model.anatomy.require_parts("find_neurons")
    arguments.check_choice("localizer", localizer, list(localizer_versions()))
    if top is not None:
        arguments.check_count("top", top)
    with arguments.in_one_line():
        rule = Selection(threshold=threshold, sharing=sharing)
        settings = Locate.model_validate({"skip_layers": skip_layers, "keep_unconverged": keep_unconverged})
    texts = _prompts(model, prompts, answer)
    reads = localizer_named(localizer).READS
    given = subject if "subject" in reads else None, rivals if "rivals" in reads else ()
    (found,) = localize(model, localizer, [_probes(model, texts, answer, *given)], settings)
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


def _probes(
    model: Model, prompts: list[str], answer: str, subject: str | None, rivals: Iterable[str]
) -> list[Probe]:
    if isinstance(rivals, str) or not isinstance(rivals, Iterable):
        raise RecallscopeError(
            "`rivals` must be a list of answers, or a dict from subjects to their answers."
        )
    answers = list(rivals.values() if isinstance(rivals, Mapping) else rivals)
    spared = list(rivals.items()) if isinstance(rivals, Mapping) else []
    for text in [*answers, *(name for name, _ in spared)]:
        arguments.check_text("rivals", text)
    for text in answers:
        arguments.warn_if_joined(prompts[0], text)
    if spared and subject is None:
        raise RecallscopeError("`rivals` names other subjects, so `subject` must say whose place they take.")
    spared = [(name.strip(), theirs) for name, theirs in spared]
    spans = [None if subject is None else _last_mention(prompt, subject) for prompt in prompts]
    return sparing_one_each(
        [
            make_probe(model, text, answer, span, answers, spared)
            for text, span in zip(prompts, spans, strict=True)
        ]
    )


def _last_mention(prompt: str, subject: str) -> tuple[int, int]:
    """A whole word if there is one: "Japan" is not the start of "Japanese"."""
    arguments.check_text("subject", subject.strip() if isinstance(subject, str) else subject)
    name = re.escape(subject.strip())
    if found := list(re.finditer(rf"(?<!\w){name}(?!\w)", prompt)) or list(re.finditer(name, prompt)):
        return found[-1].span()
    raise RecallscopeError(f"The subject {subject!r} is not in the prompt ...{prompt[-60:]!r}.")


def _shared(kept: Tensor, sharing: float) -> list[Neuron]:
    sets = [{(layer, neuron) for layer, neuron in each.nonzero().tolist()} for each in kept]
    return shared_neurons(sets, sharing) if len(sets) > 1 else sorted(sets[0])


def _highest(scores: Tensor, count: int, left_out: list[int]) -> list[Neuron]:
    scores = scores.index_fill(0, torch.tensor(left_out, dtype=torch.long), -torch.inf)
    places = scores.ravel().topk(min(count, int(scores.isfinite().sum()))).indices
    return [divmod(place, scores.shape[1]) for place in places.tolist()]
