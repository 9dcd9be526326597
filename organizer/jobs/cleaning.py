"""Takes away what organizer wrote: the links and sidecars in the albums, and our tags beside the originals."""

import os
from collections import Counter

from organizer.albums.originals import Tagger
from organizer.albums.tree import Tree
from organizer.albums.writer import Changes, Writer
from organizer.catalog import Catalog
from organizer.catalog.sidecars import Tagged
from organizer.jobs import scanning, user_changes
from organizer.jobs.regrouping import ROUNDS, Preview, known_tags
from organizer.library import formats
from organizer.settings.schema import Settings
from organizer.system.files import is_within_any

AWAY = "its drive is away, so `organizer clean` must run again when that is back"


def counts(catalog: Catalog) -> Counter[str]:
    """How much we have written and where, by the catalog alone. `preview` looks at each file."""
    found = Counter[str]()
    for album, size in sorted(catalog.ledger.album_sizes().items()):
        found[f"links in {album.partition('/')[0]}"] += size
    return found + Counter({"originals that may have our tags beside them": len(catalog.sidecars.tagged_paths())})


def preview(catalog: Catalog, settings: Settings) -> Preview:
    tagger = Tagger(catalog, known_tags(catalog, settings))
    within_reach, away = _tagged_originals(tagger, settings)
    with user_changes.album_tree(catalog, settings) as tree, catalog.rehearsal():
        result = Preview.of(_writer(tree, settings))
    result.removed += [f"{each.path}.xmp" for each in within_reach if tagger.has_our_tags(each)]
    result.kept |= {f"{each.path}.xmp": AWAY for each in away}
    return result


def clean(catalog: Catalog, settings: Settings) -> Changes:
    """Links that were moved become corrections first. What cannot be removed stays listed, for the next time."""
    catalog.backups.catch_up()
    changes, tagger = Changes(), Tagger(catalog, known_tags(catalog, settings))
    with user_changes.album_tree(catalog, settings) as tree:
        for _ in range(ROUNDS):
            writer = _writer(tree, settings)
            changes += writer.write()
            if not writer.overtaken:
                break
        tree.remove_root()
        catalog.ledger.unsettle_all()
        within_reach, away = _tagged_originals(tagger, settings)
        for tagged in within_reach:
            tagger.untag(tagged)
        tagger.record()
        catalog.sidecars.put_tagged(each._replace(kept=AWAY) for each in away)
    return changes + Changes(retagged=tagger.changed)


def _writer(tree: Tree, settings: Settings) -> Writer:
    return Writer(tree, settings.albums, None, set(), user_changes.take_in(tree, settings, thorough=True).missing)


def _tagged_originals(tagger: Tagger, settings: Settings) -> tuple[list[Tagged], list[Tagged]]:
    """The originals whose sidecars may have our tags: those within reach, and those that are away.

    Besides those that we remember, every sidecar in the library is a candidate, because users move and copy them.
    """
    catalog = tagger.catalog
    tagged, roots = {each.path: each for each in catalog.sidecars.tagged()}, catalog.roots.current(settings)
    offline: list[str] = []
    if roots:
        listing, offline = scanning.look(catalog, settings)
        described = (os.path.splitext(path)[0] for path in listing.files if path.endswith(".xmp"))
        photos = (path for path in described if formats.extension(path) in formats.KNOWN)
        tagged |= {path: tagger.recall(path, 0, {}) for path in photos}

    def is_away(path: str) -> bool:
        is_scanned = is_within_any(path, roots) and not is_within_any(path, offline)
        return not (is_scanned or os.path.lexists(path) or os.path.lexists(f"{path}.xmp"))

    away = {path: each for path, each in tagged.items() if is_away(path)}
    return [each for path, each in tagged.items() if path not in away], list(away.values())
