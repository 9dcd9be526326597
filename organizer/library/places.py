"""Names the city and country at a position, offline, from GeoNames data."""

import math
from typing import Any

CITY_POPULATION = 100_000
CITY_KM = 12
TOWN_KM = 300


def lookup(positions: list[tuple[float, float]]) -> list[tuple[str, str]]:
    """The city and country of each position, both empty far out at sea.

    A large city stands for its districts and suburbs, which GeoNames lists as places of their own.
    """
    import numpy as np
    import reverse_geocode
    from scipy.spatial import KDTree

    towns = reverse_geocode.search(positions)
    cities: list[dict[str, Any]] = reverse_geocode.GeocodeData(CITY_POPULATION)._locations
    tree = KDTree(np.array([_point(city["latitude"], city["longitude"]) for city in cities]))
    names = []
    for position, town in zip(positions, towns, strict=True):
        here = _point(*position)
        nearby = [cities[index] for index in tree.query_ball_point(here, CITY_KM)]
        same_country = [city for city in nearby if city["country_code"] == town["country_code"]]
        place = max(same_country, key=lambda city: city["population"], default=town)
        is_near = math.dist(here, _point(town["latitude"], town["longitude"])) < TOWN_KM
        names.append((place["city"], town["country"]) if is_near else ("", ""))
    return names


def _point(latitude: float, longitude: float) -> tuple[float, float, float]:
    """Kilometres from the centre of the earth."""
    north, east = math.radians(latitude), math.radians(longitude)
    ring = 6371 * math.cos(north)
    return ring * math.cos(east), ring * math.sin(east), 6371 * math.sin(north)
