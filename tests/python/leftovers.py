"""A query's temporary files go when it is freed, just after the client hears of its end."""

import time


def names_left(folder, most):
    """The folder's entries, once there are no more than `most`, or after ten seconds."""
    deadline = time.monotonic() + 10
    while len(entries := list(folder.iterdir())) > most and time.monotonic() < deadline:
        time.sleep(0.01)
    return sorted(entry.name for entry in entries)
