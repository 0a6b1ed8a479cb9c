"""How the two-hop data set is built."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from recallscope.config.base import ColumnMapping, Count, Distinct, ExistingPath, Section, Share, is_url
from recallscope.errors import RecallscopeError

ChainCheck = Literal["loop", "name gives it away", "question gives it away"]
TEMPLATES_PER_RELATION = 6
_WIKIMEDIA = ("wikidata.org", "wikimedia.org", "wikipedia.org")
_RELATIONS = (
    *(17, 19, 20, 27, 30, 35, 36, 37, 40, 50, 69, 106, 108, 112, 136, 159, 169, 170, 175, 176, 178),
    *(286, 364, 407, 413, 449, 488, 495, 641, 740, 800, 937, 1037, 1308),
)


def is_wikimedia(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".") if is_url(url) else ""
    return any(host == domain or host.endswith(f".{domain}") for domain in _WIKIMEDIA)


class Popularity(Section):
    """Which chains are well known enough to be sampled."""

    measure: Literal["auto", "views", "qrank", "sitelinks", "degree"] = "auto"
    """`views` is 12 months of English Wikipedia page views (the paper's). `degree` counts an item's facts.
    `auto` takes sitelinks where the graph has them, else degree."""
    cut: Literal["subjects", "entities", "chains"] = "subjects"
    """What `top` counts. `subjects`: the most popular subjects of each first relation. `entities`: items,
    among which subject, bridge and answer must all be (the paper's). `chains`: chains, ranked by their least
    popular item."""
    top: Count | None = 500
    """How many the cut keeps; null lifts it."""
    pool: Count = 50_000
    """How many of the most popular items are tried as subjects."""
    qrank: ExistingPath | None = None
    """For `qrank`: the file `qrank.csv`, gzipped or not."""
    last_month: str | None = Field(None, pattern=r"^20\d\d-(0[1-9]|1[0-2])$")
    """For `views`: the last of the 12 months, as `2026-06`. By default the latest that is published."""
    views_url: str = Field("https://wikimedia.org/api/rest_v1/metrics/pageviews", pattern=r"^https?://")
    """For `views`: the address of the page view service."""

    @model_validator(mode="after")
    def _qrank_has_its_file(self) -> Self:
        if (self.measure == "qrank") != (self.qrank is not None):
            raise ValueError("'measure: qrank' and 'qrank: FILE' go together")
        return self


class Requests(Section):
    """How a SPARQL endpoint and the page view service are asked. None of this changes the chains."""

    contact: str | None = Field(None, pattern=r"^([!-~]+@[!-~]+\.[!-~]+|https?://[!-~]+)$")
    """Your email address or web page, sent in the User-Agent. Wikimedia's hosts require it."""
    batch: Count = 200
    """Items in one query. A batch that times out is halved."""
    timeout: Count = 70
    """Seconds to wait for an answer."""
    attempts: Count = 8
    """How often one request is tried."""


class Writing(Section):
    """Who writes the questions that a file of chains does not bring."""

    writer: Literal["template", "assistant_per_relation", "assistant_per_fact"] = "template"
    """The bundled templates, templates that the assistant LLM writes, or its questions for each fact."""
    paraphrases: int = Field(6, ge=3, le=20)
    """Single-hop questions for each fact. The study holds one back as its baseline."""
    templates: ExistingPath | None = None
    """A YAML file laid out like config/prompts/relations.yaml, which adds to it or replaces its entries."""

    @model_validator(mode="after")
    def _enough_templates(self) -> Self:
        if self.writer == "template" and not self.templates and self.paraphrases > TEMPLATES_PER_RELATION:
            raise ValueError(
                f"there are {TEMPLATES_PER_RELATION} templates a relation; for more 'paraphrases', "
                "give your own 'templates' or choose the assistant as 'writer'"
            )
        return self


class Dataset(Section):
    """How the two-hop data set is built."""

    size: Count = 30
    """Chains to sample from the graph (the paper: 4,550). A larger size keeps those of a smaller one.
    A file given as `chains` is used whole."""
    least_share: Share = 0
    """If the graph gives less than this share of `size`, the study stops before it loads a model."""
    relations: Distinct[Annotated[str, Field(pattern=r"^P[1-9][0-9]*$")]] = [f"P{n}" for n in _RELATIONS]
    """The Wikidata properties that either hop may follow. One without templates is worded from its label."""
    columns: ColumnMapping = {}
    """Maps the columns of `chains` to [ours](inputs.md), as `{e1_label: subject}`. null drops one."""
    skip_checks: list[ChainCheck] = []
    """Checks to turn off, which keeps the chains that fail them. Such a chain needs no recall to answer."""
    popularity: Popularity = Popularity()
    requests: Requests = Requests()
    questions: Writing = Writing()

    def check_contact(self, graph: str | None) -> None:
        """Asked when a real run starts: a dry run sends nothing, and so needs no contact."""
        views = self.popularity.measure == "views" and is_wikimedia(self.popularity.views_url)
        if (is_wikimedia(graph or "") or views) and not self.requests.contact:
            raise RecallscopeError(
                "dataset.requests.contact: Wikimedia requires your email address or web page."
            )

    def check_size(self, chains: int) -> None:
        if chains < self.least_share * self.size:
            raise RecallscopeError(
                f"There are only {chains:,} of the {self.size:,} chains that dataset.size asks for, which is "
                f"less than dataset.least_share ({self.least_share:g}). The log says what removed them. "
                "Raise dataset.popularity.top, take another dataset.popularity.cut, give a file as `chains`, "
                "or lower dataset.least_share."
            )

    def check_graph(self, graph: str | None) -> None:
        """Raises ValueError if this graph cannot be read with these settings."""
        place = graph or ""
        if is_url(place) and "@" in urlsplit(place).netloc:
            raise ValueError("graph: the address is stored with the results, so it must hold no password")
        if is_wikimedia(place) and self.popularity.measure == "degree":
            raise ValueError(
                "dataset.popularity.measure: 'degree' reads whole relations, which Wikidata cannot serve; "
                "use 'views', 'qrank' or 'sitelinks'"
            )
