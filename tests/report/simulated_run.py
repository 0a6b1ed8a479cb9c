"""A whole two-hop study's raw files, with every column, and about as many rows and bytes as a real one's.

The effects come from `simulated_twohop`. Names, replies and the bridge study's measurements are made up here.
"""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from recallscope.tables.models import MODEL_PIN
from recallscope.tables.parquet import write_table
from recallscope.twohop.bridge import tables as bridge
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.data.tables import CHAINS, FACTS, SOURCE_ROWS
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT, KNOWLEDGE
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS, NEURON_SETS, PASSWORD_NEURONS
from recallscope.twohop.scores.tables import ACTIVITY, ANSWERS, BASELINES, GUESSES, NULL_SCORES, SCORES
from tests.report.claims.simulated_twohop import LAYERS, PROMPTINGS, simulate

RELATIONS, PARAPHRASES, NULLS, NEURONS, TOKENS = 30, 6, 4, 20, 100
CONTROLS = ["random", "same_relation", "specific"]
THRESHOLDS = ["threshold=0.1", "threshold=0.3", "threshold=0.5"]
_SYLLABLES = [a + b for a, b in product("bdfgklmnprstvz", "aeiou")]


def write_run(results, effects, count):
    """`effects` has, by each model's label, the sign of its effects. All models share `count` chains."""
    chains, facts = data_set(count)
    rows = chains.assign(source_row=chains.index + 1, chain=chains.question)
    for table, frame in [(CHAINS, chains), (FACTS, facts), (SOURCE_ROWS, rows)]:
        _write(results, table, frame)
    for seed, (model, effect) in enumerate(effects.items()):
        for table, frame in _Model(effect, seed, chains, facts).tables():
            for prompting, own in (
                frame.groupby("prompting") if "{prompting}" in table.path else [("", frame)]
            ):
                _write(results, table, own.assign(model=model), model=model, prompting=prompting)


def _write(results, table, frame, **wildcards):
    empty = {field.name: [[]] * len(frame) for field in table.schema if pa.types.is_list(field.type)}
    frame = frame.assign(**{name: empty.get(name) for name in table.columns if name not in frame})
    write_table(results / table.path.format(shard=0, **wildcards), table, frame[list(table.columns)])


def names(chance, count, syllables=4):
    return np.array(["".join(row) for row in chance.choice(_SYLLABLES, (count, syllables))], dtype=object)


def data_set(count):
    chance = np.random.default_rng(0)
    weights = np.arange(1, count * 2 // 5) ** -0.7
    bridges = chance.choice(len(weights), count, p=weights / weights.sum())
    first, second = chance.integers(RELATIONS // 2, size=count), RELATIONS // 2 + bridges % (RELATIONS // 2)
    parts = {"subject": np.arange(count), "bridge": count + bridges, "answer": 2 * count + bridges}
    labels = pd.Series(names(chance, 3 * count)).str.title().to_numpy()
    chains = pd.DataFrame({"chain_id": [f"{index:016x}" for index in range(count)]})
    for name, numbers in parts.items():
        chains[name], chains[f"{name}_id"] = labels[numbers], [f"Q{each}" for each in numbers]
    for name, numbers in [("relation1", first), ("relation2", second)]:
        chains[name], chains[f"{name}_id"] = (
            [f"{start}{n}" for n in numbers] for start in ("relation ", "P")
        )
    chains = chains.assign(
        fact1_id=chains.subject_id + chains.relation1_id,
        fact2_id=chains.bridge_id + chains.relation2_id,
        question="What is the "
        + chains.relation2
        + " of the "
        + chains.relation1
        + " of "
        + chains.subject
        + "?",
        bridge_type=np.array(["person", "country", "city"])[bridges % 3],
        popularity=chance.random(count),
    )
    hops = []
    for hop, (subject, object_) in enumerate([("subject", "bridge"), ("bridge", "answer")], 1):
        own = {"subject": subject, "relation": f"relation{hop}", "object": object_}
        columns = (
            own | {f"{key}_id": f"{name}_id" for key, name in own.items()} | {"fact_id": f"fact{hop}_id"}
        )
        hops.append(pd.DataFrame({key: chains[name] for key, name in columns.items()}))
    facts = pd.concat(hops).drop_duplicates("fact_id", ignore_index=True)
    stems = "The " + facts.relation + " of " + facts.subject + " is"
    return chains, facts.assign(answers=[[name] for name in facts.object], stem=stems)


def crossed(frame, **levels):
    """The frame once for each combination of the levels."""
    copies = (frame.assign(**dict(zip(levels, key, strict=True))) for key in product(*levels.values()))
    return pd.concat(copies, ignore_index=True)


class _Model:
    def __init__(self, effect, seed, chains, facts):
        self.effect, self.chains, self.facts = effect, chains, facts
        self.chance = np.random.default_rng([seed, 1])
        self.drawn = simulate(effect, seed, chains=len(chains))
        self.ids = chains[["chain_id"]]
        words = " " + names(self.chance, 2000, 2)
        self.tokens = self.chance.choice(words, (4096, TOKENS))
        self.reasonings = pd.array(["".join(row) for row in self.tokens], dtype="str")

    def of(self, table):
        rows = self.drawn[table]
        return rows.assign(chain_id=self.ids.chain_id.array.take(rows.chain_id.astype(int).to_numpy()))

    def replied(self, rows):
        """With the words of each reply."""
        place = pd.Index(self.ids.chain_id).get_indexer(rows.chain_id)
        other = self.chance.integers(len(self.chains), size=len(rows))
        reply = self.chains.answer.array.take(np.where(rows.right, place, other))
        rows = rows.assign(reply=reply, cut_off=False, collapsed=False)
        if "prompting" not in rows:
            return rows
        text = self.chance.integers(len(self.reasonings), size=len(rows))
        rows = rows.assign(text=text, reasoning=self.reasonings.take(text))
        return rows.assign(reasoning=rows.reasoning.mask(rows.prompting == "no_cot", ""))

    def sometimes(self, rows, share):
        return rows.assign(right=self.chance.random(len(rows)) < share)

    def tables(self):
        yield MODEL_PIN, self.drawn[MODEL_PIN].assign(source="simulated", heads=32, neurons=14336)
        yield COHORT, self.chains
        yield CHAIN_FATES, self.ids.assign(fate="studied")
        asked = self.facts.assign(question=self.facts.stem, reply=self.facts.object, right=True)
        yield KNOWLEDGE, crossed(asked.assign(cut_off=False, collapsed=False), paraphrase=range(PARAPHRASES))
        yield KNOWLEDGE_NEURONS, self.neurons()
        yield NEURON_SETS, self.of(NEURON_SETS)
        yield PASSWORD_NEURONS, self.drawn[PASSWORD_NEURONS]
        guessed = self.sometimes(
            crossed(self.chains[["chain_id", "question"]], asked=["blank", "direct"]), 0.05
        )
        yield GUESSES, self.replied(guessed)
        yield ANSWERS, self.answers()
        yield EDITED, self.edited()
        yield CONTEXT_ANSWERS, self.contexts()
        maps = crossed(self.ids[:4].assign(rank=range(4)), prompting=PROMPTINGS, layer=range(LAYERS))
        yield ACTIVITY, maps.assign(peaks=list(self.chance.random((len(maps), 64))))
        for table, others in [
            (BASELINES, CONTROLS + THRESHOLDS),
            (SCORES, CONTROLS + THRESHOLDS),
            (CONTEXT_SCORES, CONTROLS),
            (NULL_SCORES, ["matched", *CONTROLS]),
        ]:
            yield table, self.scores(table, others)
        yield from self.bridge_study()

    def neurons(self):
        shape = len(self.facts), NEURONS
        return self.facts.assign(
            layers=list(self.chance.integers(8, LAYERS, size=shape)),
            neurons=list((14336 * self.chance.random(shape) ** 4).astype(int)),  # some are widely shared
            shares=list(self.chance.random(shape) / 10),
            baseline_question=self.facts.stem,
            **{"overlap": 0.5, "probability": 0.9, "unconverged": 0.0},
        )

    def answers(self):
        rows = self.replied(self.of(ANSWERS))
        lengths = np.where(rows.prompting == "no_cot", 20, TOKENS)
        gates = self.chance.normal(1, 1, (2, len(rows), TOKENS)).astype(np.float32)
        columns = zip(("tokens", "hop1_gate", "hop2_gate"), (self.tokens[rows.text], *gates), strict=True)
        return rows.assign(
            **{name: [row[:n] for row, n in zip(each, lengths, strict=True)] for name, each in columns}
        )

    def edited(self):
        rows = self.of(EDITED)
        asked = rows[rows.asked == "chain"]
        both = asked[asked.neurons == "both"]
        dosed = asked[
            asked.neurons.isin(["both", "random"]) & (asked.factor > 0) & (asked.prompting == "no_cot")
        ]
        held_out = self.chains.assign(fact_id=self.chains.fact1_id)[["chain_id", "fact_id"]]
        held_out = held_out.assign(asked="held_out", action="suppress", factor=0.0, prompting="no_cot")
        further = [
            crossed(both[both.prompting != "no_cot"], neurons=["hop1", "hop2"]),
            both.assign(neurons="unchanged", factor=1.0, right=both.action == "suppress"),
            dosed.assign(factor=4.0),
            self.sometimes(crossed(held_out, neurons=["own", "matched", "same_relation"]), 0.7),
        ]
        return self.replied(pd.concat([rows, *further], ignore_index=True).assign(draw=0))

    def contexts(self):
        rows = self.of(CONTEXT_ANSWERS).drop_duplicates(["chain_id", "context"])
        rows = self.replied(self.sometimes(rows, 0.6))
        sentence = ("Its name is " + rows.reply.iloc[::-1].array + ".").copy()
        rows = rows.assign(sentence=sentence, follows=np.where(rows.right, "memory", "context"))
        return rows.assign(sentence=rows.sentence.mask(rows.context == "none", ""))

    def scores(self, table, others):
        rows = self.of(table)
        rows = rows.assign(last_prompt=rows["max"] / 2, mean=rows["max"] / 3)
        control = rows[rows.neurons == rows.neurons.iloc[-1]]
        rows = crossed(pd.concat([rows, crossed(control, neurons=others)]), neuron=["gate", "product"])
        return crossed(rows.assign(subject="Zorvath"), draw=range(NULLS)) if table is NULL_SCORES else rows

    def bridge_study(self):
        chains, count, normal = self.chains, len(self.chains), self.chance.normal
        borrowed = "subject", "bridge", "bridge_id", "answer"
        donors = {f"donor_{name}": np.roll(chains[name], 1) for name in borrowed}
        yield bridge.BRIDGE_COHORT, chains.assign(**donors, equal_lengths=True, shared_tokens=0)
        steps = {"step": ["found", "no donor"], "removed": 0, "left": count}
        yield bridge.BRIDGE_STEPS, pd.DataFrame(steps)
        replies = self.replied(self.sometimes(self.ids, 0.6))
        half = chains.bridge_id.str[1:].astype(int) % 2
        yield bridge.BRIDGE_REPLIES, replies.assign(guessable=self.chance.random(count) < 0.1, half=half)

        def effects(rows, share):
            return rows.assign(effect=rows.total * share + normal(0, 0.3, len(rows)))

        measured = self.ids.assign(total=normal(8, 2, count), first_layer=4, last_layer=19)
        shares = {"bridge": 0.5, "answer": 0.4, "bridge_alone": 0.25 * self.effect, "placebo": 0.0}
        rows = crossed(measured, site=["subject", "last"], path=shares)
        yield (
            bridge.BRIDGE_EFFECTS,
            effects(rows, rows.path.map(shares) / np.where(rows.site == "last", 2, 1)),
        )
        rows = crossed(measured[:500], site=["subject", "last"], first_layer=range(0, LAYERS, 4))
        rows = rows.assign(last_layer=rows.first_layer + 3, path="bridge_alone")
        yield bridge.BRIDGE_SCAN, effects(rows, 0.1 * rows.first_layer.between(4, 16))
        rows = crossed(self.ids, position=["subject", "description", "last"])
        read = {"bridge": 2 * self.effect, "placebo": 0, "second_placebo": 0}
        yield (
            bridge.BRIDGE_LENS,
            rows.assign(**{name: list(normal(mean, 1, (len(rows), LAYERS))) for name, mean in read.items()}),
        )
        roles = ["subject", "subject_last", "question", "template", "template", "last"]
        rows = crossed(measured[: count // 10], position=range(len(roles)), layer=range(LAYERS))
        rows["role"], rows["token"] = np.take(roles, rows.position), self.tokens[0][rows.position]
        carries = rows.position == np.where(rows.layer < 20, 1, len(roles) - 1)
        yield bridge.BRIDGE_CELLS, effects(rows, 0.9 * carries)
        rows = crossed(self.ids, prompting=PROMPTINGS[1:], rewritten=["nothing", "bridge", "other_word"])
        follows = self.chance.random(len(rows)) < np.where(
            rows.rewritten == "bridge", 0.5 + 0.3 * self.effect, 0.05
        )
        yield bridge.REWRITTEN, self.replied(rows.assign(follows=follows, right=~follows))
