"""The manual's examples that need Ray."""

import pytest
from manual_pages import pages_needing
from manual_reader import run_page


@pytest.mark.parametrize("page", pages_needing("ray"))
def test_the_examples_run(page, client_address, tmp_path):
    run_page(page, tmp_path, "ray", replacements={"ray://10.0.0.5:10001": client_address})
