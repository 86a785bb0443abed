"""A JAX training loop, which XLA runs as CUDA graphs."""
import time

import jax
import jax.numpy as jnp


def loss(weights, x):
    for w in weights:
        x = jax.nn.gelu(x @ w)
    return jnp.mean(jnp.square(x.astype(jnp.float32)))


@jax.jit
def step(weights, x):
    value, gradients = jax.value_and_grad(loss)(weights, x)
    return [w - 0.01 * g for w, g in zip(weights, gradients)], value


keys = jax.random.split(jax.random.key(0), 7)
weights = [jax.random.normal(key, (2048, 2048), jnp.bfloat16) / 32 for key in keys[1:]]
x = jax.random.normal(keys[0], (8192, 2048), jnp.bfloat16)
seconds = []
for _ in range(100):
    start = time.perf_counter()
    weights, value = step(weights, x)
    value.block_until_ready()
    seconds.append(time.perf_counter() - start)
print(f"loss {value:.3f}  median step {sorted(seconds)[50] * 1e3:.3f} ms  loop {sum(seconds):.2f} s")
