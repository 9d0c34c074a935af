"""The manual's examples that need an S3 server."""

import pytest
from manual_pages import pages_needing
from manual_reader import run_page


@pytest.mark.parametrize("page", pages_needing("s3"))
def test_the_examples_run(page, proxy, keys, tmp_path):
    credentials = {
        "AWS_ACCESS_KEY_ID": keys["fs.s3a.access.key"],
        "AWS_SECRET_ACCESS_KEY": keys["fs.s3a.secret.key"],
    }
    ours = {"http://localhost:9000": proxy.url}
    run_page(page, tmp_path, "s3", replacements=ours, environment=credentials)
