"""Builds the weights that ship in `weights/`. `docs/pretraining.md` explains how."""
