"""Run a command, and print its wall seconds, peak megabytes and standard output as JSON.

A child's peak memory starts at its parent's, so this runs as a small process of its own.
"""

import json
import resource
import subprocess
import sys
import time

began = time.perf_counter()
output = subprocess.check_output(sys.argv[1:], stderr=subprocess.DEVNULL, text=True)
seconds = time.perf_counter() - began
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, output]))
