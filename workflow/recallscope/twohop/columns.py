"""Columns that several of the study's tables have."""

from recallscope.tables.schema import INTERVAL, MODEL, flag, integer, number, text

CHAIN_ID = text("The chain, in `dataset/chains`.")
FACT_ID = text("The fact, in `dataset/facts`.")
PROMPTING = text("`no_cot`, `zero_shot`, `few_shot` or `thinking`.")
HOP = integer("1 or 2.")
LAYER = integer("The layer, from 0.")
REPLY = {
    "reasoning": text("The model's chain of thought, if any."),
    "reply": text("Its final answer, the only text that is graded."),
    "right": flag("Whether that names a right answer."),
    "cut_off": flag("Whether the reasoning or the answer ran into its token limit."),
    "collapsed": flag("Whether either is a loop, such as `the the the`, or the answer is only punctuation."),
}
UNUSABLE = ("collapsed", "cut_off")
"""The columns that mark replies which are counted apart from wrong ones, the graver first."""
BULKY = ("reasoning", "lead_tokens", "tokens", "hop1_gate", "hop2_gate")
"""The columns that take most of a study's bytes, and that no estimate reads."""
GRADE = {name: REPLY[name] for name in ("right", "cut_off", "collapsed")}
SCORE = {
    "hop": HOP,
    "neurons": text("`own`, a control's name, or another threshold such as `threshold=0.1`."),
    "neuron": text("`gate` is act(gate); `product` is the down projection's input."),
    "max": number("The set's mean activation: its maximum from the question's first token on."),
    "strict": number(
        "Its maximum from the subject's first token to the question's last, whatever the reply."
    ),
    "before_answer": number("Its maximum until the reply names the answer, or for hop 1 the bridge."),
    "last_prompt": number("Its value at the prompt's last token."),
    "mean": number("Its mean over the positions."),
}


RATE = {"rate": number("The share, from 0 to 1."), **INTERVAL}
ESTIMATE = {"estimate": number("The mean."), **INTERVAL}
POSITION = text("The rule for which positions count.")
RUN = {"model": MODEL, "prompting": PROMPTING}
CHAIN_RUN = {**RUN, "chain_id": CHAIN_ID}
FAILURE_COUNTS = {
    "wrong": integer("Replies that are not right, and neither collapsed nor cut off."),
    "collapsed": integer("Those that are not right and have collapsed."),
    "cut_off": integer("Those that are not right and were cut off, without having collapsed."),
}
