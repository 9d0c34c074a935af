"""The manual's examples that start Apache Spark."""

import pytest
from manual_pages import pages_needing
from manual_reader import run_page


@pytest.mark.parametrize("page", pages_needing("spark"))
def test_the_examples_run(page, tmp_path):
    run_page(page, tmp_path, "spark")
