import pytest

from recallscope.report import statistics


@pytest.fixture(scope="module", autouse=True)
def few_draws():
    """These tests take thousands of bootstraps. With 200 draws, each standard error is within about 5%."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(statistics, "DRAWS", 200)
        yield
