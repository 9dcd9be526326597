"""Whole tasks, each assembled from the stages. The command line, daemon and gallery call these."""
