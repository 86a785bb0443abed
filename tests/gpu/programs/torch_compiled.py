"""An f16 network with dropout under torch.compile, as Triton kernels in CUDA graphs."""
import time

import torch

torch.manual_seed(0)
layers = []
for _ in range(3):
    layers += [torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Dropout(0.1)]
    layers += [torch.nn.Linear(4096, 1024), torch.nn.LayerNorm(1024)]
model = torch.nn.Sequential(*layers).cuda().half()
compiled = torch.compile(model, mode="reduce-overhead")
batch = torch.randn(16384, 1024, device="cuda", dtype=torch.half)
seconds = []
for _ in range(100):
    start = time.perf_counter()
    model.zero_grad()
    loss = compiled(batch).float().abs().mean()
    loss.backward()
    torch.cuda.synchronize()
    seconds.append(time.perf_counter() - start)
print(f"loss {loss.item():.3f}  median step {sorted(seconds)[50] * 1e3:.3f} ms  loop {sum(seconds):.2f} s")
