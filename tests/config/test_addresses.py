import pytest

from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError


@pytest.mark.parametrize("address", ["http://me:SECRET@127.0.0.1/q", "http://127.0.0.1/q?a=1&api_key=SECRET"])
def test_an_address_with_a_key_is_refused_without_repeating_it(address):
    with pytest.raises(RecallscopeError, match="seems to hold a key") as error:
        load_settings({"graph": address})
    assert "SECRET" not in str(error.value)


def test_an_ordinary_query_is_kept():
    assert load_settings({"graph": "http://127.0.0.1/q?download=true"}).graph.endswith("=true")
