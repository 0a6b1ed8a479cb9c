"""The two-hop study's steps in one process, as the workflow's rules chain them."""

from types import SimpleNamespace

from recallscope.config.twohop import TwoHop
from recallscope.tables import twohop as raw
from recallscope.twohop.asking import Asker, in_memory
from recallscope.twohop.cohort import choose_cohort
from recallscope.twohop.conflicts import measure_conflicts
from recallscope.twohop.interventions import intervene
from recallscope.twohop.knowledge import ask_facts
from recallscope.twohop.locate import locate_facts
from recallscope.twohop.neuron_sets import SetMaker
from recallscope.twohop.nulls import measure_nulls
from recallscope.twohop.scores import measure_baselines, measure_chains
from recallscope.twohop.selection import knowledge_neurons
from recallscope.twohop.shortcuts import recall_classes
from recallscope.twohop.study import gather_study

SETTINGS = TwoHop.model_validate({"prompts": {"shots": 1, "answer_tokens": 3, "reasoning_tokens": 4}})


def run_study(model, chains, facts, questions, stores=in_memory, prompting="no_cot", known=None):
    """`known` replaces the filter's answers, for models that know nothing."""
    t = SimpleNamespace(facts=facts)
    direct, asker = (Asker(model, SETTINGS.prompts, name, stores) for name in ("no_cot", prompting))
    t.knowledge = raw.KNOWLEDGE.frame(ask_facts(direct, facts, questions)) if known is None else known
    t.cohort = raw.COHORT.frame(
        choose_cohort(model.name, chains, t.knowledge, [], 0.5, SETTINGS.cohort, 0)[0]
    )
    attributions, matches = locate_facts(direct, facts, t.knowledge, SETTINGS.locate, 0)
    t.attributions, t.matches = raw.ATTRIBUTIONS.frame(attributions), raw.MATCHES.frame(matches)
    t.neurons = raw.KNOWLEDGE_NEURONS.frame(knowledge_neurons(t.attributions, SETTINGS.selection))
    shape = model.layers, model.neurons
    maker = SetMaker(t.attributions, t.matches, facts, shape, SETTINGS.selection, SETTINGS.sensitivity, 3, 0)
    t.sets = raw.NEURON_SETS.frame(maker.rows(t.cohort))
    study = gather_study(t.cohort, facts, t.neurons, t.sets)
    single, two_hop = measure_baselines(direct, study), measure_chains(asker, study)
    t.guesses, t.baselines = raw.GUESSES.frame(single.answers), raw.BASELINES.frame(single.scores)
    t.answers, t.scores = raw.ANSWERS.frame(two_hop.answers), raw.SCORES.frame(two_hop.scores)
    t.nulls = raw.NULL_SCORES.frame(measure_nulls(asker, study, 2, 0))
    t.activity = raw.ACTIVITY.frame(single.activity + two_hop.activity)
    settings = SETTINGS.interventions.model_copy(update={"control_promptings": [prompting]})
    t.edited = raw.EDITED.frame(intervene(asker, study, t.answers, settings, 0))
    replies, scores = measure_conflicts(asker, study, 0)
    t.context_answers, t.context_scores = raw.CONTEXT_ANSWERS.frame(replies), raw.CONTEXT_SCORES.frame(scores)
    t.classes = raw.CLASSES.frame(
        recall_classes(t.answers, t.scores, t.baselines, SETTINGS.score, SETTINGS.shortcuts, t.nulls)
    )
    return t
