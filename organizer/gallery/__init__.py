"""A local web page for browsing, searching and correcting."""
