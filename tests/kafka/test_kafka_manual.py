"""The manual's examples that need a Kafka broker."""

import pytest
from manual_pages import pages_needing
from manual_reader import run_page


@pytest.mark.parametrize("page", pages_needing("kafka"))
def test_the_examples_run(page, broker, tmp_path):
    run_page(
        page, tmp_path, "kafka", replacements={"localhost:9092": f"127.0.0.1:{broker['plain']}"}
    )
