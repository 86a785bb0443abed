"""Conjugate gradients and an FFT in CuPy, in f64."""
import time

import cupy as cp

cp.random.seed(0)
a = cp.random.rand(8192, 8192)
a = a @ a.T + 8192 * cp.eye(8192)
r = cp.random.rand(8192)
x, p, size = cp.zeros(8192), r.copy(), r @ r
field = cp.random.rand(2048, 2048)
seconds = []
for _ in range(100):
    start = time.perf_counter()
    q = a @ p
    alpha = size / (p @ q + 1e-300)
    x += alpha * p
    r -= alpha * q
    size, before = r @ r, size
    p = r + size / (before + 1e-300) * p
    field = cp.fft.irfft2(cp.fft.rfft2(field) * 0.999)
    cp.cuda.Device().synchronize()
    seconds.append(time.perf_counter() - start)
print(f"loss {float(x.sum()):.6f}  median step {sorted(seconds)[50] * 1e3:.3f} ms  loop {sum(seconds):.2f} s")
