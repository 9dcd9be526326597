"""Turns pixels and text into vectors, in worker processes here or on a cluster."""
