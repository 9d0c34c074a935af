"""The native plug-ins that installed packages offer."""

import os
from collections.abc import Iterable
from importlib.metadata import entry_points

GROUP = "firesteel.plugins"

PluginPath = str | os.PathLike[str]


def plugin_flags(named: Iterable[PluginPath] = ()) -> list[str]:
    """The flags for the packages' plug-ins, and then for those that were named.

    An entry point is the path of a shared object, or a function that returns one.
    """
    offers = [point.load() for point in sorted(entry_points(group=GROUP), key=lambda p: p.name)]
    paths = [*(offer() if callable(offer) else offer for offer in offers), *named]
    return [f"--plugin={os.fspath(path)}" for path in paths]
