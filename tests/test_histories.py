import pytest

from tests.histories import History


@pytest.mark.parametrize("seed", range(12))
def test_nothing_that_a_user_did_is_lost(empty, seed, request):
    if seed % 2:
        request.getfixturevalue("as_if_large")
    History(empty, seed).play(60)
