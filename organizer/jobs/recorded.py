"""The attributes that are read from files, such as place, people and event."""

from organizer.catalog import Catalog
from organizer.settings.schema import UNSORTED, Settings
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
    elif name == "year":
        corrected = corrected_years(catalog)
    elif name == "month":
        # A scan that the user has dated 1987 was not taken in the month of its scanning.
        years = catalog.corrections.in_force("year")
        found = {photo_id: month for photo_id, month in found.items() if month.startswith(years.get(photo_id, ""))}
    return found | corrected


def corrected_years(catalog: Catalog) -> dict[int, str]:
    """A corrected month gives the year too, unless that has a correction of its own."""
    months = catalog.corrections.in_force("month")
    implied = {photo_id: month[:4] for photo_id, month in months.items() if month != UNSORTED}
    return implied | catalog.corrections.in_force("year")
