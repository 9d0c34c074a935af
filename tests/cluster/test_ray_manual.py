"""The manual's examples that need Ray."""

import os

import pytest
from manual_pages import pages_needing
from manual_reader import run_page


@pytest.mark.parametrize("page", pages_needing("ray"))
def test_the_examples_run(page, client_address, tmp_path):
    ours = {"ray://10.0.0.5:10001": client_address}
    home = {"HOME": os.environ["HOME"]}  # the suite's keeps Ray from asking which cloud it is on
    run_page(page, tmp_path, "ray", replacements=ours, environment=home)
