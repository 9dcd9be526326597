"""Finds files, watches folders, and turns a file into upright sRGB pixels and metadata."""
