"""The JSON files in which Google Takeout exports each photo's date, position, people and caption.

`IMG_1.jpg` may have `IMG_1.jpg.json`, `IMG_1.json` or `IMG_1.jpg.supplemental-metadata.json`. Takeout cuts a name
that would be longer than 51 characters, and numbers one that is taken: `IMG_1(2).jpg` has `IMG_1.jpg(2).json`.
An edited version and the clip of a Live Photo have none, and share their original's.
"""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator

import msgspec

from organizer.library import dates, facts, formats, places
from organizer.library.facts import Facts

MAX_BYTES = 1_000_000
CUT_FROM = 40
"""A name of fewer bytes than this, without its `.json`, has not been cut."""
EDITED = (
    *("edited", "bearbeitet", "modifié", "modifie", "editado", "editada", "ha editado", "editat", "modificato"),
    *("modificata", "bewerkt", "edytowane", "redigerad", "redigeret", "redigert", "muokattu", "upraveno", "upravené"),
    *("szerkesztett", "düzenlendi", "düzenlenmiş", "изменено", "измененный", "змінено", "επεξεργασμένο", "diedit"),
    *("編集済み", "已编辑", "已修改", "已編輯", "수정됨", "ערוך", "effects", "smile", "mix"),
)
NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
WHOLE_NAME = re.compile(rf"(.*\.(?:{'|'.join(formats.KNOWN)}))(\..*)?", re.DOTALL)


class _Time(msgspec.Struct):
    timestamp: float = 0


class _Position(msgspec.Struct):
    latitude: float = 0
    longitude: float = 0


class _Person(msgspec.Struct):
    name: str = ""


class _Record(msgspec.Struct, rename="camel"):
    """Its `creationTime` is that of the upload."""

    photo_taken_time: _Time | None = None
    geo_data: _Position | None = None
    geo_data_exif: _Position | None = None
    description: str | None = None
    people: list[_Person] | None = None


def read(content: bytes) -> Facts:
    """Raises ValueError for a file that is damaged, or is some other program's."""
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
    try:
        record = msgspec.convert(json.loads(content), _Record, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"it is not as Google Takeout writes it ({error})") from None
    time = record.photo_taken_time and dates.of_unix(record.photo_taken_time.timestamp)
    positions = (places.position(at.latitude, at.longitude) for at in (record.geo_data, record.geo_data_exif) if at)
    return Facts(
        times=[time] if time else [],
        position=next(filter(None, positions), None),
        people=facts.people(person.name for person in record.people or ()),
        texts=facts.captions([record.description or ""]),
    )


def shared_beginning(path: str) -> str:
    """What the paths of all the photos that a JSON file may describe begin with."""
    folder, name = os.path.split(path)
    # Accents can be spelled in two ways, and a plain letter may be the first half of one.
    return f"{folder}/{re.split(r'[.(]|.?[^ -~]', name, maxsplit=1)[0]}"


class Folder:
    """Finds each photo's JSON among those of one folder."""

    def __init__(self, json_names: Iterable[str]) -> None:
        self._named: dict[tuple[str, str], str] = {}
        """By what is left of the photo's name, and the number."""
        self._by_stem: dict[tuple[str, str], str] = {}
        for json_name in sorted(json_names):
            name, number = _split_number(_plain(json_name).removesuffix(".json"))
            name = name.removesuffix(".supplemental-metadata")
            if whole := WHOLE_NAME.fullmatch(name):
                name = whole[1]
                if formats.extension(name) not in formats.VIDEOS:
                    self._by_stem[os.path.splitext(name)[0], number] = json_name
            self._named[name, number] = json_name

    def find(self, photo_name: str) -> str | None:
        if not self._named or (_plain(photo_name), "") in self._named:
            return self._named.get((_plain(photo_name), ""))
        stem, extension = os.path.splitext(_plain(photo_name))
        is_clip = extension[1:] in formats.VIDEOS
        for original, number, is_edit in _originals(stem):
            whole = original + extension
            cut = (whole[:end] for end in range(len(whole), 0, -1) if len(os.fsencode(whole[:end])) >= CUT_FROM)
            for name in (whole, *cut, original):
                if found := self._named.get((name, number)):
                    return found
            if (is_clip or is_edit) and (found := self._by_stem.get((original, number))):
                return found
        return None


def _originals(stem: str) -> Iterator[tuple[str, str, bool]]:
    """Each stem and number that the photo may have had in Google Photos, and whether this file is an edit of that."""
    name, number = _split_number(stem)
    yield name, number, False
    if number:
        yield stem, "", False
    original, _, suffix = name.rpartition("-")
    is_cut = len(os.fsencode(name)) >= CUT_FROM and any(word.startswith(suffix) for word in EDITED)
    if original and (suffix in EDITED or is_cut):
        yield original, number, True
        if not number:
            yield *_split_number(original), True


def _split_number(name: str) -> tuple[str, str]:
    match = NUMBERED.fullmatch(name)
    assert match
    return match[1], match[2] or ""


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()
