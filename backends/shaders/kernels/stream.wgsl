// The memory probes: READ, COPY, TRIAD, AXPY (a triad in place) and UPDATE. The arrays are `lanes`
// chunks long, and a workgroup passes over one. With more workgroups than that, a chunk comes round
// again on another multiprocessor, so the passes go by L1.

// WebGPU cannot bind one buffer both for reading only and for writing, and these arrays share one.
@binding(1) var<storage, read_write> x: array<Stored>;
#if READ
@binding(2) var<storage, read_write> sums: array<Real>;
fn value(at: u32) -> Pack { return x[at]; }
#endif
#if COPY
@binding(2) var<storage, read_write> result: array<Stored>;
fn value(at: u32) -> Pack { return x[at]; }
#endif
#if TRIAD
@binding(2) var<storage, read_write> y: array<Stored>;
@binding(3) var<storage, read_write> result: array<Stored>;
fn value(at: u32) -> Pack { return x[at] + call.s * y[at]; }
#endif
#if AXPY
@binding(2) var<storage, read_write> y: array<Stored>;
fn value(at: u32) -> Pack { return x[at] + call.s * y[at]; }
#endif
#if UPDATE
fn value(at: u32) -> Pack { return x[at] + call.s; }
#endif

fn work(group: u32, thread: u32) {
  let packs: u32 = call.columns / 4;
  let first: u32 = group % call.lanes * THREADS * DEPTH + thread;
  var held: array<Pack, DEPTH>;
  unroll (i < DEPTH) { held[i] = value(min(first + i * THREADS, packs - 1)); }
#if READ
  var sum: Pack = Pack(0);
  unroll (i < DEPTH) { sum += select(Pack(0), held[i], first + i * THREADS < packs); }
  let total: Real = reduce(sum_of(sum), thread, THREADS, false);
  if (thread == 0) { sums[group] = total; }
#else
  unroll (i < DEPTH) {
    let at: u32 = first + i * THREADS;
#if IN_PLACE
    if (at < packs) { x[at] = held[i]; }
#else
    if (at < packs) { result[at] = held[i]; }
#endif
  }
#endif
}
