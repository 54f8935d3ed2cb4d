"""Holds the given MiB of memory for long enough that every engine samples it."""

import sys
import time

held = b"x" * (int(sys.argv[1]) << 20)
time.sleep(3)
