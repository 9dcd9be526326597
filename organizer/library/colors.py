"""The eleven basic colour names, in the order in which the catalog stores their shares."""

COLORS = ("black", "blue", "brown", "green", "grey", "orange", "pink", "purple", "red", "white", "yellow")
NEUTRALS = ("black", "brown", "grey", "white")
