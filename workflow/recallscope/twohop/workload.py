"""About how many tokens each job passes through its model, for cluster requests."""

from dataclasses import dataclass
from typing import Self

from recallscope.config.settings import Settings
from recallscope.config.twohop import TwoHop

_QUESTION, _ANSWER = 25, 3
_CHAINS_IN_A_FILE = 4550  # a user's file is not read to build the DAG, so the paper's size stands in
_LAYERS = 32


@dataclass(frozen=True)
class Workload:
    study: TwoHop
    sampled: int
    paraphrases: int

    @classmethod
    def of(cls, settings: Settings) -> Self:
        sampled = _CHAINS_IN_A_FILE if settings.chains else settings.dataset.size
        return cls(settings.twohop, sampled, settings.dataset.questions.paraphrases)

    @property
    def followed(self) -> int:
        return min(self.study.cohort.size or self.sampled, self.sampled)

    @property
    def filter(self) -> float:
        return 2 * self.sampled * self.paraphrases * self._reply("no_cot") / self.study.filter.shards

    @property
    def bridge(self) -> float:
        """Three replies, then two runs and an edited row for each band and path, and a tenth of a map."""
        bridge = self.study.bridge
        rows = 14 + bridge.bands + bridge.mapped * _LAYERS * _QUESTION / 4
        return self._paired * (3 * self._reply("no_cot") + rows * _QUESTION)

    def rewrites(self, prompting: str) -> float:
        return 3 * self._paired * self._reply(prompting)

    @property
    def _paired(self) -> int:
        return min(self.study.bridge.size or self.sampled, self.sampled)

    @property
    def locate(self) -> float:
        facts = 2 * self.followed / self.study.locate.shards
        return facts * (self.paraphrases - 1) * _ANSWER * self._attribution

    @property
    def localizer_trials(self) -> float:
        """Each of a chain's two facts has eight questions at each size."""
        replies = 2 * self.followed * 8 * len(self.study.localizers.sizes)
        return replies * self._reply("no_cot") / self.study.locate.shards

    @property
    def plantings(self) -> float:
        """A step of tuning takes six prompts forward and back. No localizer costs more than the paper's."""
        localizers = self.study.localizers
        facts = localizers.planted.facts * len(localizers.planted.shares) / self.study.locate.shards
        localizing = 3 * len(localizers.compared_names()) * self._attribution
        return facts * (12 * _QUESTION * localizers.planted.steps + localizing)

    @property
    def passwords(self) -> float:
        return self.study.placebos.passwords * self.paraphrases * self._attribution

    @property
    def _attribution(self) -> float:
        """A row passes half the layers, forward and back. The plain loop runs the whole prompt for each."""
        locate = self.study.locate
        return (
            _LAYERS * {"adaptive": 8, "exact": locate.steps, "reference": 250 * locate.steps}[locate.method]
        )

    @property
    def baselines(self) -> float:
        return 4 * self.scores("no_cot")

    def scores(self, prompting: str) -> float:
        return self.followed * self._reply(prompting) / self.study.shards

    def interventions(self, prompting: str) -> float:
        settings = self.study.interventions
        conditions = 4 + settings.draws
        if prompting in settings.control_promptings:
            conditions += 10 + 2 * settings.unrelated_facts + (1 + settings.draws) * (1 + len(settings.doses))
        return 2 * conditions * self.scores(prompting)  # each edit's reply, and its log-odds

    def conflicts(self, prompting: str) -> float:
        return 10 * self.scores(prompting)

    def _reply(self, prompting: str) -> int:
        prompts = self.study.prompts
        reasoning = {"no_cot": 0, "thinking": prompts.thinking_tokens}.get(
            prompting, prompts.reasoning_tokens
        )
        return _QUESTION + prompts.answer_tokens + reasoning
