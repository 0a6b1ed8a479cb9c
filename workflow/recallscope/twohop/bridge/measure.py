"""The paths, the read-out and the maps, without chain of thought. Each chain's is saved as it comes."""

import re
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any, NamedTuple

import pandas as pd
from torch import Tensor

from recallscope.config.bridge import Bridge
from recallscope.methods.bridge import usual_layers
from recallscope.methods.lens import lens
from recallscope.methods.mediation import DonorPair, NameCodes, path_directions
from recallscope.methods.transfers import PairEdits, Transfer, transfer_effects
from recallscope.model.activation_patching import patch_activations
from recallscope.model.model import common_length
from recallscope.model.prompts import last_token_before
from recallscope.tables.schema import Row, Rows
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.bridge.donors import donor_pair
from recallscope.twohop.bridge.layers import bands, best_range, halves
from recallscope.twohop.bridge.shares import SITES
from recallscope.twohop.bridge.tables import BRIDGE_SCAN
from recallscope.twohop.grader import Grader

_TOGETHER = 32  # chains whose names are read in one batch, and that are saved at once
_EFFECTS_VERSION = 2  # raising it sets the saved effects aside, and keeps replies and maps
_DECIDING = (
    *("question", "direct_question", "subject_start", "subject_end", "bridge", "answer"),
    *("donor_subject", "donor_bridge", "donor_answer"),
)


class BridgeMeasurements(NamedTuple):
    """The rows of the tables of these names."""

    bridge_replies: Rows
    bridge_scan: pd.DataFrame
    bridge_effects: Rows
    bridge_lens: Rows
    bridge_cells: Rows


def measure_bridge(
    asker: Asker, cohort: pd.DataFrame, grader: Grader, settings: Bridge, seed: int
) -> BridgeMeasurements:
    cohort = cohort[cohort.left_out.isna()]
    cohort = cohort.assign(half=halves(cohort.bridge_id, seed))
    chains, meter, layers = list(cohort.itertuples()), _Meter(asker), asker.model.layers
    scanned = [
        Transfer("bridge_alone", site, band) for site in SITES for band in bands(layers, settings.bands)
    ]
    scan = BRIDGE_SCAN.frame(
        meter.effects(chains[: settings.scanned], lambda _: scanned, "chains scanned")[0]
    )
    halved = scan.merge(cohort[["chain_id", "half"]])
    chosen = {
        (half, site): best_range(halved[(halved.half != half) & (halved.site == site)])
        or usual_layers(layers)
        for half in (0, 1)
        for site in SITES
    }

    def paths(chain: Any) -> list[Transfer]:
        names = ["bridge", "answer", "bridge_alone", *["placebo"] * bool(len(chain.placebo))]
        return [Transfer(path, site, chosen[chain.half, site]) for site in SITES for path in names]

    effects, readouts = meter.effects(chains, paths, "chains measured", read_out=True)
    mapped = [chain for chain in chains if chain.equal_lengths][: ceil(settings.mapped * len(chains))]
    replies = list(_replies(asker, chains, grader))
    return BridgeMeasurements(replies, scan, effects, readouts, list(meter.maps(mapped)))


def _replies(asker: Asker, chains: Sequence[Any], grader: Grader) -> Iterator[Row]:
    asked = [
        [each for each in (c.question, c.blank_question, c.direct_question) if isinstance(each, str) and each]
        for c in chains
    ]
    replies = asker.ask([Ask(question) for own in asked for question in own], "two-hop questions")
    for chain, questions in zip(chains, asked, strict=True):
        own = [next(replies) for _ in questions]
        right = [
            grader.is_right(question, reply.answer, chain.answers, chain.bridges)
            for question, reply in zip(questions, own, strict=True)
        ]
        said = {"reply": own[0].answer.strip(), **own[0].graded(right[0])}
        yield _named(chain) | said | {"guessable": any(right[1:]), "half": chain.half}


def _named(chain: Any) -> Row:
    return {"model": chain.model, "chain_id": chain.chain_id}


def _key(chain: Any) -> list[Any]:
    return [*(str(getattr(chain, name)) for name in _DECIDING), list(chain.placebo)]


class _Meter:
    def __init__(self, asker: Asker) -> None:
        self._asker, self._model, self._sentences = asker, asker.model, asker.wording["before_names"]
        self._codes = NameCodes(asker.model, self._sentences)

    def effects(
        self, chains: Sequence[Any], edits: Callable[[Any], list[Transfer]], what: str, read_out: bool = False
    ) -> tuple[Rows, Rows]:
        """Rows of `BRIDGE_EFFECTS`, and with `read_out` of `BRIDGE_LENS`."""

        def described(chain: Any) -> Rows:
            return [
                {"site": site, "path": path, "first_layer": layers[0], "last_layer": layers[-1]}
                for path, site, layers in edits(chain)
            ]

        def measure(batch: list[Any]) -> Iterator[Row]:
            contrasted = [_contrasted(chain, placebo=read_out) for chain in batch]
            codes = self._codes.of(name for own in contrasted for names in own for name in names)
            cases = []
            for chain, own in zip(batch, contrasted, strict=True):
                pair = donor_pair(self._asker, chain)
                directions = path_directions(self._model, pair, *(codes[b] - codes[a] for a, b in own))
                cases.append(PairEdits(pair, directions, edits(chain)))
            measured = transfer_effects(self._model, cases, self._asker.prefix)
            for chain, case, found in zip(batch, cases, measured, strict=True):
                read = self._read_out(chain, case.pair, found.streams) if read_out else []
                yield {"total": found.total, "effects": found.effects, "lens": read}

        scope = self._asker.scope, self._sentences, read_out, _EFFECTS_VERSION
        store = self._asker.stores("bridge_effects", *scope)
        saved = store.complete(chains, measure, _TOGETHER, what, lambda c: [_key(c), described(c)])
        effects: Rows = []
        readouts: Rows = []
        for chain, found in zip(chains, saved, strict=True):
            for edit, effect in zip(described(chain), found["effects"], strict=True):
                effects.append(_named(chain) | edit | {"effect": effect, "total": found["total"]})
            readouts += [_named(chain) | row for row in found["lens"]]
        return effects, readouts

    def maps(self, chains: Sequence[Any]) -> Iterator[Row]:
        def measure(batch: list[Any]) -> Iterator[list[list[float]]]:
            for pair in (donor_pair(self._asker, chain) for chain in batch):
                own, donor = pair.answers
                cells = patch_activations(
                    self._model, pair.own, pair.donor, donor, own, prefix=self._asker.prefix
                )
                yield cells[:, common_length([pair.own, pair.donor]) :].T.tolist()

        store = self._asker.stores("bridge_maps", self._asker.scope)
        for chain, cells in zip(chains, store.complete(chains, measure, 1, "maps", _key), strict=True):
            pair = donor_pair(self._asker, chain)
            ends = self._ends(chain, pair)
            texts, total = self._model.token_texts(pair.own[-len(cells) - 1 :])[1:], cells[-1][-1]
            for position, (token, effects) in enumerate(zip(texts, cells, strict=True)):
                role = next(name for name, end in ends.items() if position - len(cells) <= end)
                place = {"position": position, "token": token, "role": role, "total": total}
                for layer, effect in enumerate(effects):
                    yield _named(chain) | place | {"layer": layer, "effect": effect}

    def _read_out(self, chain: Any, pair: DonorPair, streams: Tensor) -> Rows:
        ends = self._ends(chain, pair)
        places = {
            "subject": ends["subject_last"],
            "description": ends["description"],
            "last": -pair.from_last,
        }
        tokens = [self._asker.first_token(name) for name in (chain.bridge, *chain.placebo)]
        distinct = sorted(set(places.values()))
        own, donor = lens(self._model, streams[:, :, distinct], tokens)
        rows = []
        for position, place in places.items():
            bridge, *placebos = (own - donor)[:, distinct.index(place)].T.tolist()
            first, second = placebos or ([], [])
            bridge = [] if tokens[0] == self._asker.first_token(chain.donor_bridge) else bridge
            rows.append({"position": position, "bridge": bridge, "placebo": first, "second_placebo": second})
        return rows

    def _ends(self, chain: Any, pair: DonorPair) -> dict[str, int]:
        """Where each role's last token lies, counted from the end."""
        prompt = self._asker.prompt(Ask(chain.question))
        spans = self._model.encode_with_spans(prompt.text)[1]
        subject, description, question = (
            last_token_before(spans, prompt.user_start + end)
            for end in (int(chain.subject_end), description_end(chain), len(chain.question))
        )
        first, template = -pair.from_subject, -pair.from_last - 1
        return {
            "subject": first - 1,
            "subject_last": first,
            "description": min(first + description - subject, template),
            "question": min(first + question - subject, template),
            "template": template,
            "last": -1,
        }


def _contrasted(chain: Any, placebo: bool) -> list[Sequence[str]]:
    pairs = [(chain.bridge, chain.donor_bridge), (chain.answer, chain.donor_answer)]
    return [*pairs, chain.placebo] if placebo and len(chain.placebo) else [*pairs]


def description_end(chain: Any) -> int:
    """The character after "the country where Osaka is". What follows also ends the question with one hop."""
    start = int(chain.subject_end)
    words = list(re.finditer(r"\w+", chain.question[start:]))
    direct = re.findall(r"\w+", chain.direct_question if isinstance(chain.direct_question, str) else "")
    while words and direct and words[-1][0] == direct.pop():
        words.pop()
    return start + (words[-1].end() if words else 0)
