import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

# Workers run side by side, and threads that wait for a busy core slow everything down.
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

FAMILIES = ["llama2", "llama3", "mistral", "gemma2", "qwen2", "gpt2"]


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("RECALLSCOPE_TEST_DATA")):
        pytest.skip("RECALLSCOPE_TEST_DATA does not name a folder with the public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """family -> the folder of its tiny random model"""
    from tests.tiny import save_tiny_model

    return cache(lambda family: save_tiny_model(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    """family -> its tiny model, loaded once. A test that changes a model loads its own."""
    from recallscope import load_model

    return cache(lambda family: load_model(tiny_folder(family)))


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture
def model(tiny, family):
    return tiny(family)


@pytest.fixture
def plain(tiny_folder, family):
    """`model` as transformers alone loads it."""
    from tests.tiny import plain_model

    return plain_model(tiny_folder(family))


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """The model whose facts live in known neurons."""
    from recallscope import load_model
    from tests.twohop.planted import save_planted_model

    model = load_model(save_planted_model(tmp_path_factory.mktemp("planted")))
    model.name = "planted"
    return model


@pytest.fixture(scope="session")
def planted_study(planted):
    """Every raw table of the two-hop study on it."""
    from tests.twohop.pipeline import run_study
    from tests.twohop.planted import planted_data

    return run_study(planted, *planted_data())
