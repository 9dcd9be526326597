"""`organizer.yaml`: its keys, how it is read, and the attributes that it can name."""
