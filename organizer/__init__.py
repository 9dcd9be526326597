"""Sorts a photo library into albums by any attribute that can be named."""

import gc
import os
import sys

__version__ = "0.3.0"

# These libraries report usage to their makers unless told otherwise before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Threads that spin while they wait make training ten times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A large library makes millions of small objects, which the default threshold has Python go through again and again.
gc.set_threshold(50_000)
# The standard library walks folders by recursion, and a path can be 2,048 folders deep.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))
