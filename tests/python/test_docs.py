"""The manual's examples run and print what it shows, and all that it refers to exists."""

import os

import pytest
from manual_links import broken_references, links_in
from manual_pages import (
    PAGES,
    SERVICES,
    blocks_in,
    blocks_of,
    markdown_under,
    pages_needing,
    text_of,
    unaccounted_for,
)
from manual_reader import run_blocks, run_page

BLOCKS = [block for page in PAGES for block in blocks_of(page)]


@pytest.mark.parametrize("page", pages_needing(None))
def test_the_examples_run(page, installation, tmp_path):
    libraries = installation.library.parent
    found = {
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": os.pathsep.join(
            filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")])
        ),
    }
    run_page(page, tmp_path, environment=found, python_environment=installation.preloads())


def test_each_block_is_accounted_for():
    assert [flaw for page in PAGES for flaw in unaccounted_for(text_of(page), page)] == []


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_has_pages_and_a_suite_that_runs_them(service):
    assert pages_needing(service)
    assert f'pages_needing("{service}")' in text_of(SERVICES[service])


def test_excerpts_are_in_their_files():
    excerpts = [block for block in BLOCKS if block.kind == "excerpt"]
    assert [b.place for b in excerpts if b.code not in text_of(b.marks["from"])] == []


def test_each_way_to_install_is_in_the_readme():
    """Those are the ones that tools/check-install runs."""
    commands = [(b.place, c) for b in BLOCKS if b.kind == "build" for c in b.commands]
    checked = {command for place, command in commands if place.startswith("README.md")}
    assert [(place, c) for place, c in commands if c.startswith("pip") and c not in checked] == []


def test_links_paths_and_targets_exist():
    pages = [*PAGES, *markdown_under("src", "tests")]
    assert [(page, name) for page in pages for name in broken_references(text_of(page), page)] == []


def test_the_readme_leads_to_each_page():
    linked = {path for path, _ in links_in(text_of("README.md"), "README.md")}
    assert set(PAGES) - linked == {"README.md"}


# ---- The checks above can fail


@pytest.mark.parametrize(
    "text",
    [
        "```\nls\n```",
        "```ruby\nputs 1\n```",
        "```c\nint x;\n```",
        "```sh skip\nls\n```",
        "```sh needs=luck\nls\n```",
        "```c file=unused.c\nint x;\n```",
        "```text output\n1\n```",
        "- In a list:\n  ~~~text\n  1\n  ~~~",
        "```sh\nls",
    ],
)
def test_a_block_that_nothing_runs_is_noticed(text):
    assert len(list(unaccounted_for(text, "page"))) == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nfalse | cat\ntrue\n```", "ended with 1"),
        ("```sql fails\nSELECT 1\n```", "ended with 0"),
        ("```python\nprint(12)\n```\n```text output\n1\n```", "but printed\n12"),
    ],
)
def test_a_wrong_example_is_noticed(text, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint.replace("\n", r"\s+")):
        run_blocks(blocks_in(text, "page"), tmp_path)


def test_a_broken_reference_is_noticed():
    text = "[a](gone.md) [b](sql.md#gone) [c](sql.md#queries) `src/gone.c` `make gone` `make test`"
    expected = ["docs/gone.md", "docs/sql.md#gone", "src/gone.c", "make gone"]
    assert list(broken_references(text, "docs/page.md")) == expected
