"""The attributes that are read from files, such as place, people and event."""

from organizer.catalog import Catalog
from organizer.settings.schema import Settings
from organizer.settings.values import amended
from organizer.settings.vocabulary import with_several_values


def values(catalog: Catalog, settings: Settings, name: str) -> dict[int, str]:
    """With the user's corrections. Most photos that have no value are not listed."""
    if name == "event":
        from organizer.jobs import events

        events.refresh(catalog, settings)
    found, corrected = catalog.descriptions.values(name), catalog.corrections.in_force(name)
    if name in with_several_values(settings):
        corrected = {photo_id: amended(found.get(photo_id), change) for photo_id, change in corrected.items()}
    return found | corrected
