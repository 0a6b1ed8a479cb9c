"""Attribution on a GPU, on random weights of Llama-2-7B's shape. It downloads nothing.

Random weights are smoother than trained ones, so the adaptive time is the least that a real model takes.
`--tiny` runs the same code on a small shape, on any device.
"""

import argparse
from functools import partial

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from benchmarks.common import exact_flop, gap, matmul_rate, timed
from recallscope.config.twohop import AttributionMethod
from recallscope.methods.attribution import attribute_tokens
from recallscope.model.wrapping import wrap

STEPS, PROMPT, PARAPHRASES, ANSWER = 20, 40, 6, 3
PAPERS_TOKENS = 1072 * 2 * PARAPHRASES * ANSWER
_TINY = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 4, "num_attention_heads": 4}


def main(tiny: bool) -> None:
    gpu = torch.cuda.is_available()
    if not (gpu or tiny):
        raise SystemExit("There is no GPU. Pass --tiny to try the code on the CPU.")
    torch.manual_seed(0)
    config = LlamaConfig(**_TINY, vocab_size=500) if tiny else LlamaConfig()  # the defaults are Llama-2-7B's
    with torch.device("cuda" if gpu else "cpu"):
        hf = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model = wrap(hf, None, "random", {})
    tokens = torch.randint(model.vocabulary, (PARAPHRASES, PROMPT + ANSWER)).tolist()
    fact = [(row[:PROMPT], row[PROMPT:]) for row in tokens]
    one = [(tokens[0][:PROMPT], tokens[0][PROMPT:][:1])]
    (rounded,) = attribute_tokens(model, one, STEPS, "exact")
    _, loop = timed(partial(attribute_tokens, model, one, STEPS, "reference"))
    flop, peak = exact_flop(model, STEPS, PROMPT // ANSWER), matmul_rate(model, 256 if tiny else 8192)
    print(f"{torch.cuda.get_device_name() if gpu else 'CPU'}: {peak / 1e12:.2f} TFLOP/s in bfloat16")
    print(f"plain loop: {loop:.2f} s a token; the exact path is {flop / 1e12:.2f} TFLOP a token")
    goals: list[tuple[AttributionMethod, int]] = [("exact", 15), ("adaptive", 5)]
    for method, goal in goals:
        each = timed(partial(attribute_tokens, model, fact, STEPS, method), 3)[1] / (PARAPHRASES * ANSWER)
        print(f"{method}: {each * 1e3:.1f} ms a token, {loop / each:.0f}× the plain loop")
        print(f"  the paper's {PAPERS_TOKENS} tokens: {each * PAPERS_TOKENS / 60:.1f} minutes (goal {goal})")
        if method == "exact":
            print(f"  {flop / each / peak:.0%} of the matmul rate")
    if gpu:
        print(f"peak memory: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")
        torch.cuda.empty_cache()
    (exact,) = attribute_tokens(wrap(hf.float(), None, "random", {}), one, STEPS, "exact")
    first, second = (found.scores > 0.2 * found.scores.max() for found in (rounded, exact))
    overlap = (first & second).sum() / (first | second).sum()
    print(f"against float32: {gap(rounded.scores, exact.scores):.1%} of the top score, Jaccard {overlap:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    main(parser.parse_args().tiny)
