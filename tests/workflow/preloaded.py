"""What forked.py imports once."""

import gc

import snakemake.cli
import snakemake.workflow  # noqa: F401
from transformers import GPT2LMHeadModel, PreTrainedTokenizerFast  # noqa: F401

from recallscope import loading, registry
from recallscope.report import style  # noqa: F401
from recallscope.summary import page  # noqa: F401
from recallscope.tables.parquet import _libraries
from recallscope.twohop import pipeline  # noqa: F401

loading.AutoTokenizer.from_pretrained  # noqa: B018
registry.load_experiments()
_libraries()
gc.freeze()
