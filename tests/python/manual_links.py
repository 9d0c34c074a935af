"""What a page refers to: other pages and their headings, paths in the checkout, make targets."""

import os
import re

from manual_pages import ROOT, prose_in, text_of

FOLDERS = r"\.ci|bench|cmake|deploy|docs|examples|include|make|python|src|tests|tools"


def links_in(text, page):
    """Each as a path from the root, and an anchor that may be empty."""
    prose = re.sub(r"(`+).*?\1", "", prose_in(text))
    for target in re.findall(r'(?:\]\(|<img src=")([^)"\s]+)', prose):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            place = (ROOT / page).parent / path if path else ROOT / page
            yield os.path.relpath(place, ROOT), anchor


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_in(text_of(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def make_targets():
    rules = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("make/*.mk")])
    return set(re.findall(r"(?m)^([a-z][\w-]*):(?!=)", rules))


def broken_references(text, page):
    for path, anchor in links_in(text, page):
        if not (ROOT / path).exists() or (anchor and anchor not in anchors_of(path)):
            yield f"{path}#{anchor}" if anchor else path
    starts = ROOT, (ROOT / page).parent
    for path in re.findall(rf"(?<![\w/.-])(?:{FOLDERS})/[\w./*-]*", text):
        is_placeholder = re.search(r"/[A-Z]+/", path)
        found = [match for start in starts for match in start.glob(path.rstrip("./"))]
        if not is_placeholder and not found:
            yield path
    commands = re.findall(r"(?m)(?:`|^|&& )make ([a-z][\w-]*)(?=`|$| [A-Z&#]|  )", text)
    yield from (f"make {target}" for target in commands if target not in make_targets())
