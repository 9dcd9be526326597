"""Finds photos by example or by words, and finds duplicates."""
