"""The text around a question under each prompting, and the stages of the reply."""

import re
from dataclasses import replace

from recallscope.config.reasoning import cannot_think
from recallscope.config.twohop import Prompting, Prompts
from recallscope.config.wording import read_wording
from recallscope.errors import RecallscopeError
from recallscope.model.generation import Stage
from recallscope.model.model import Model
from recallscope.model.prompts import Prompt, as_text, reasoning_style, render, render_thinking
from recallscope.twohop.clozes import is_cloze
from recallscope.twohop.demonstrations import Demonstration, read_demonstrations


class PromptForm:
    def __init__(self, model: Model, settings: Prompts, prompting: Prompting, cloze: bool) -> None:
        self.wording = read_wording("twohop", settings.wording)
        self._model, self._prompting, self._cloze = model, prompting, cloze
        self._own, self._labels = self.wording[prompting], self.wording["labels"]
        self._shown = read_demonstrations(settings) if prompting in ("no_cot", "few_shot") else []
        self._examples = list(map(self._example, self._shown))
        self._style = reasoning_style(model, settings.reasoning_styles) if prompting == "thinking" else None
        answer = Stage(settings.answer_tokens, ("\n",), self._own.get("cue", ""))
        if self._style:
            thinking = Stage(settings.thinking_tokens, (self._style.end,))
            self.stages = [thinking, replace(answer, cue=self._style.closing + answer.cue)]
        elif prompting == "thinking":
            raise RecallscopeError(cannot_think(model.name))
        elif prompting == "no_cot":
            self.stages = [answer]
        else:  # a base model goes on to the next question
            label = re.sub(r"\W+$", "", self._labels["question"]) or self._labels["question"]
            self.stages = [Stage(settings.reasoning_tokens, (label,)), answer]

    def prompt(self, question: str, context: str) -> Prompt:
        """`user_start` is at the question's own first character."""
        model, labels = self._model, self._labels
        before = after = ""
        if self._cloze and is_cloze(question):
            if self._prompting == "no_cot":
                lead = as_text(model, "".join(map(_sentences, self._shown)) + f"{context} " * bool(context))
                return Prompt(lead + as_text(model, question.strip()), len(lead))
            before, after = self.wording["cloze"]["question"].split("{cloze}", 1)
        lead = f"{labels['context']} {context}\n" * bool(context) + f"{labels['question']} {before}"
        if self._style:
            whole = render_thinking(model, self._style, self._own["instruction"], lead + question + after)
        else:
            whole = render(
                model, self._own["instruction"], self._examples, lead + question + after, self._own["start"]
            )
        return replace(whole, user_start=whole.user_start + len(as_text(model, lead.lstrip())))

    def _example(self, example: Demonstration) -> tuple[str, str]:
        labels = self._labels
        thoughts = "".join(f"{n}. {thought}\n" for n, thought in enumerate(example.thoughts, 1))
        shown = f"{labels['thoughts']}\n{thoughts}" if self._prompting == "few_shot" else ""
        return f"{labels['question']} {example.question}", f"{shown}{labels['answer']} {example.answer}"


def _sentences(example: Demonstration) -> str:
    completed = (
        [f"{example.cloze} {example.answer.removesuffix('.')}."] if example.cloze else example.thoughts
    )
    return "".join(f"{sentence}\n" for sentence in completed)
