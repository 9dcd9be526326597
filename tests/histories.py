"""Random histories of a user's acts, with runs and kills among them. No byte, keyword or correction may be lost.

So that a history takes seconds, the real model runs in this process, and a kill is simulated: from some call
onwards, every call that would change a file or the catalog fails. `endurance.py` kills real processes.
"""

import functools
import itertools
import os
import random
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from PIL import Image

from organizer.catalog.database import Database
from organizer.encoder import dispatch, worker
from organizer.jobs import cleaning, doctor
from organizer.jobs.pipeline import Stage
from organizer.jobs.reach import Reach
from organizer.library import xmp
from tests.test_tags import document
from tests.workspace import PAINTS, age, paint

VALUES = (*PAINTS, "pink", "unsorted")
CHANGING_CALLS = [(os, name) for name in ("rename", "replace", "unlink", "symlink", "link", "write", "mkdir", "rmdir")]
CHANGING_CALLS += [(Database, name) for name in ("put", "add", "update", "delete", "execute")]


class Killed(BaseException):
    pass


@dataclass
class Picture:
    number: int
    path: Path
    embedded_keywords: list[str] = field(default_factory=list)
    sidecar_keywords: list[str] = field(default_factory=list)
    correction: str | None = None
    is_indexed: bool = False
    was_edited: bool = False
    since_last_run: set[str] = field(default_factory=set)

    @property
    def sidecar(self):
        return Path(f"{self.path}.xmp")


class History:
    def __init__(self, space, seed):
        self.space, self.chance, self.log = space, random.Random(seed), []
        self.numbers, self.pictures = itertools.count(), []
        self.users_bytes = {}
        """Every file that must keep its content: bytes, or a symbolic link's target."""
        self.drive, self.is_plugged_in, self.has_catalog = space.root / "drive", True, True
        self.has_left_sidecars = self.was_killed = self.has_copied_hard_links = False
        self.drive.mkdir()
        space.configure(library=["photos", "drive"], attributes=["color"])

    def play(self, steps):
        acts = [getattr(self, name) for name in dir(self) if name.startswith("user_")]
        acts += [self.run] * 4 + [self.follow] * 3 + [self.kill] * 3 + [self.user_moves_a_link] * 3 + [self.user_labels]
        with _embedding_here():
            for act in [self.user_adds_a_photo] * 6 + [self.user_reconfigures, self.run]:
                act()
            for act in self.chance.choices(acts, k=steps):
                self.log.append(act.__name__)
                act()
                self.check_bytes()
            if not self.is_plugged_in:
                self.user_unplugs_or_returns_the_drive()
            self.run()

    # Runs, and what must hold after them

    def run(self):
        self.space.sync()
        self.has_catalog, self.was_killed = True, False
        for picture in self.within_reach():
            picture.is_indexed, picture.since_last_run = True, set()
        self.check_bytes()
        self.check_keywords()
        self.check_corrections()

    def follow(self):
        """As the daemon does between two regroups. It leaves deleted links for later."""
        self.space.through(Stage.SCAN | Stage.EMBED | Stage.ALBUMS_IF_WANTED, reach=Reach.PHOTOS)

    def kill(self):
        self.was_killed = True
        with suppress(Killed), _dying_after(self.chance.randrange(120)):
            self.space.sync()

    def check_bytes(self):
        for path, content in self.users_bytes.items():
            if self.is_plugged_in or not path.is_relative_to(self.drive):
                assert os.path.lexists(path) and _content(path) == content, (path, self.log)

    def check_keywords(self):
        """Whichever field a program reads first, it must find them."""
        for picture in self.within_reach():
            expected = picture.sidecar_keywords
            if not expected and self.space.settings.albums.tags == "originals" and picture.sidecar.exists():
                expected = picture.embedded_keywords
            # With no record of a sidecar and no wish for tags there, nothing may write in the library.
            if expected and not (self.has_left_sidecars and self.space.settings.albums.tags != "originals"):
                fields = xmp.keywords(xmp.parse(picture.sidecar.read_bytes()))
                assert fields and all(set(expected) <= set(items) for items in fields.values()), (picture, self.log)

    def check_corrections(self):
        with self.space.catalog() as catalog:
            kept = {self.space.albums / entry.place for entry in catalog.ledger.kept()}
            listed = {self.space.albums / entry.place for entry in catalog.ledger.entries()}
        for picture in self.within_reach():
            showing = [path for path in self.shelf() if _number(path) == picture.number]
            current = [path for path in showing if path.exists() and path.read_bytes() == picture.path.read_bytes()]
            assert current, (picture, self.log)
            # In a copy of the tree, nothing proves that a hard link to a version that was never indexed is ours.
            if not (picture.was_edited and self.has_copied_hard_links):
                assert len(set(showing) - kept - self.users_bytes.keys()) <= 1, (showing, self.log)
            for leftover in set(showing) - listed - self.users_bytes.keys():
                self.own(leftover)
            assert picture.correction in (None, *map(self.album_of, current)), (picture, showing, self.log)

    # In the library

    def user_adds_a_photo(self):
        number = next(self.numbers)
        folder = self.drive if number % 3 == 0 and self.is_plugged_in else self.space.library
        path = paint(folder / f"p{number}-0.jpg", self.chance.choice(list(PAINTS)), 5000 + number)
        self.pictures.append(Picture(number, path))
        self.users_bytes[path] = path.read_bytes()

    def user_rotates(self):
        self.edit(lambda _, image: image.rotate(90, expand=True))

    def user_retouches(self):
        self.edit(lambda _, image: image.point(lambda level: int(0.9 * level) + 8))

    def user_embeds_a_keyword(self):
        self.edit(lambda picture, image: picture.embedded_keywords.append(f"word{next(self.numbers)}") or image)

    def edit(self, change):
        """A photo that is both edited and renamed before anything sees it cannot always be known again."""
        if picture := self.choose(p for p in self.within_reach() if "renamed" not in p.since_last_run):
            picture.since_last_run.add("edited")
            picture.was_edited = True
            with Image.open(picture.path) as image:
                edited = change(picture, image.convert("RGB"))
            edited.save(saved := self.space.root / "saved.jpg", xmp=document(*picture.embedded_keywords).encode())
            if self.chance.random() < 0.5:
                saved.replace(picture.path)
            else:
                picture.path.write_bytes(saved.read_bytes())
            age(picture.path)
            for path in self.users_bytes:
                if path.exists() and not path.is_symlink() and path.samefile(picture.path):
                    self.users_bytes[path] = path.read_bytes()

    def user_renames_a_photo(self):
        if picture := self.choose(p for p in self.within_reach() if "edited" not in p.since_last_run):
            picture.since_last_run.add("renamed")
            old, sidecar = picture.path, picture.sidecar
            picture.path = old.rename(old.with_name(f"p{picture.number}-{next(self.numbers)}.jpg"))
            self.users_bytes[picture.path] = self.users_bytes.pop(old)
            if picture.sidecar_keywords:
                sidecar.rename(picture.sidecar)

    def user_adds_a_keyword_to_a_sidecar(self):
        """As a program that knows only `dc:subject` would."""
        if picture := self.choose(self.within_reach()):
            picture.sidecar_keywords.append(word := f"word{next(self.numbers)}")
            text = picture.sidecar.read_text() if len(picture.sidecar_keywords) > 1 else document()
            picture.sidecar.write_text(re.sub(r"<dc:subject.*?<rdf:Bag>", rf"\g<0><rdf:li>{word}</rdf:li>", text))

    def user_unplugs_or_returns_the_drive(self):
        places = self.drive, self.space.root / "unplugged"
        os.rename(*(places if self.is_plugged_in else reversed(places)))
        self.is_plugged_in = not self.is_plugged_in

    # In the albums

    def user_labels(self):
        ready = (p for p in self.within_reach() if p.is_indexed and not p.since_last_run & {"edited", "renamed"})
        if self.has_catalog and (picture := self.choose(ready)):
            picture.correction = self.chance.choice(VALUES)
            self.space.label(picture.path, "color", picture.correction)
            self.pause(picture.path.name, picture.correction)

    def user_moves_a_link(self):
        links = self.our_links()
        link = self.choose(path for path in links if "moved" not in self.picture_of(path).since_last_run)
        if link and (other := self.choose(p for p in links if self.album_of(p) != self.album_of(link))):
            folder = self.chance.choice([other.parent, self.space.albums / "color" / self.album_of(other)])
            if not os.path.lexists(folder / link.name):
                picture = self.picture_of(link.rename(folder / link.name))
                picture.correction = self.album_of(other)
                picture.since_last_run.add("moved")
                self.pause(link, folder)

    def user_renames_a_link(self):
        if link := self.choose_untouched_link():
            self.own(link.rename(link.with_name(f"mine{next(self.numbers)}.jpg")))

    def user_deletes_a_link(self):
        if link := self.choose_untouched_link():
            link.unlink()

    def user_saves_over_a_link(self):
        if link := self.choose_untouched_link():
            link.unlink()
            self.own(paint(link, "green", next(self.numbers)))

    def user_edits_an_album_sidecar(self):
        if link := self.choose_untouched_link():
            (sidecar := Path(f"{link}.xmp")).write_text(document(f"word{next(self.numbers)}"))
            self.own(sidecar)

    def user_copies_a_photo_into_an_album(self):
        link, picture = self.choose(self.our_links()), self.choose(self.within_reach())
        # A killed run may have been about to write the very same file, which could then not be told from it.
        if link and picture and not self.was_killed and not os.path.lexists(path := link.with_name(picture.path.name)):
            picture.since_last_run.add("moved")  # A copy, with our link then deleted, may be taken for a move.
            if "touched" not in picture.since_last_run:
                self.own(shutil.copyfile(picture.path, path))

    # To the installation

    def user_reconfigures(self):
        options = {"link": ("symlink", "hardlink", "copy"), "tags": ("albums", "originals", "none")}
        options |= {"year_folders": (False, True), "date_prefix": (False, True)}
        changes = {key: self.chance.choice(values) for key, values in options.items() if self.chance.random() < 0.5}
        self.space.configure(albums=changes)
        self.log.append(changes)

    def user_moves_or_copies_the_tree(self):
        old, new = self.space.albums, self.space.root / f"trees/{next(self.numbers)}/albums"
        if old.exists():
            new.parent.mkdir(parents=True)
            subprocess.run([*self.chance.choice([["mv"], ["cp", "-a"]]), old, new], check=True)
            for path in [path for path in self.users_bytes if path.is_relative_to(old)]:
                content = self.users_bytes[path] if old.exists() else self.users_bytes.pop(path)
                self.users_bytes[new / path.relative_to(old)] = content
            self.has_copied_hard_links |= old.exists() and b"hardlink" in b"".join(map(Path.read_bytes, old.glob(".*")))
            self.space.albums = new
            self.space.configure(albums={"path": str(new)})

    def user_loses_the_catalog(self):
        self.space.lose_catalog()
        self.has_catalog, self.has_left_sidecars = False, True
        for picture in self.pictures:
            picture.is_indexed = False

    def user_runs_doctor(self):
        list(doctor.examine(self.space.settings))

    def user_cleans(self):
        with self.space.catalog() as catalog:
            cleaning.clean(catalog, self.space.settings)

    # Helpers

    def choose(self, options):
        return self.chance.choice(options) if (options := list(options)) else None

    def choose_untouched_link(self):
        """Renaming or deleting a link that was just moved would take the move back before anything saw it."""
        if link := self.choose(p for p in self.our_links() if "moved" not in self.picture_of(p).since_last_run):
            self.picture_of(link).since_last_run.add("touched")
            self.log.append(str(link))
        return link

    def pause(self, *details):
        self.log.append(tuple(map(str, details)))
        time.sleep(0.02)  # File times advance in steps.

    def own(self, path):
        self.users_bytes[path] = _content(path)
        self.pause(path)

    def within_reach(self):
        return [p for p in self.pictures if self.is_plugged_in or not p.path.is_relative_to(self.drive)]

    def shelf(self):
        return sorted(self.space.albums / "color" / link for link in self.space.links() if _number(link) is not None)

    def our_links(self):
        return [path for path in self.shelf() if path not in self.users_bytes]

    def album_of(self, path):
        return path.relative_to(self.space.albums / "color").parts[0]

    def picture_of(self, link):
        return next(picture for picture in self.pictures if picture.number == _number(link))


def _number(path):
    match = re.search(r"[/ ]p(\d+)-[^/]*$", str(path))
    return match and int(match[1])


def _content(path):
    return os.readlink(path) if path.is_symlink() else path.read_bytes()


@functools.lru_cache(maxsize=2000)
def _embed(model, weights_digest, content):
    (outcome,) = worker.work(dispatch.Task(model, weights_digest, False, "cpu", 2, [("x.jpg", content)], False))
    return outcome


@contextmanager
def _embedding_here():
    def work(_, task):
        return [_embed(task.model, task.weights_digest, Path(path).read_bytes()) for path, _ in task.files]

    class Pool(ThreadPoolExecutor):
        def __init__(self, *_):
            super().__init__(1)

        kill = ThreadPoolExecutor.shutdown

    with mock.patch.multiple(dispatch, Pool=Pool, call_here=work):
        yield


@contextmanager
def _dying_after(count):
    calls = itertools.count()

    def mortal(function):
        def call(*arguments, **options):
            if not str(arguments[0]).endswith(".lock") and next(calls) >= count:
                raise Killed
            return function(*arguments, **options)

        return call

    with ExitStack() as patches:
        for owner, name in CHANGING_CALLS:
            patches.enter_context(mock.patch.object(owner, name, mortal(getattr(owner, name))))
        yield
