"""NumPy operations of known work, for `rafter profile python -- arrays.py SECONDS NAME...`.

It repeats each named operation for that long, and prints its FLOPs and its time.
"""

import sys
import time

import numpy as np

SIDE = 1536
a, b, c = (np.ones((SIDE, SIDE), np.float32) for _ in range(3))
x, y, z = (np.ones(4_000_000) for _ in range(3))

OPERATIONS = {
    "sgemm": (lambda: np.matmul(a, b, out=c), 2 * SIDE**3),
    "add": (lambda: np.add(x, y, out=z), x.size),  # 1 FLOP for 24 bytes.
    "dot": (lambda: np.dot(x, y), 2 * x.size),  # 2 FLOPs for 16 bytes.
}

for name in sys.argv[2:]:
    run, flops = OPERATIONS[name]
    start, calls = time.monotonic(), 0
    while time.monotonic() - start < float(sys.argv[1]):
        run()
        calls += 1
    print(name, calls * flops, time.monotonic() - start)
