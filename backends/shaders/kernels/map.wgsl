// result = x + s y, or in place s x + result.

@binding(1) var<storage, read> x: array<Stored>;
#if IN_PLACE
@binding(2) var<storage, read_write> result: array<Stored>;
fn combine(at: u32) -> Pack { return call.s * Pack(x[at]) + Pack(result[at]); }
#else
@binding(2) var<storage, read> y: array<Stored>;
@binding(3) var<storage, read_write> result: array<Stored>;
fn combine(at: u32) -> Pack { return Pack(x[at]) + call.s * Pack(y[at]); }
#endif

fn work(group: u32, thread: u32) {
  let first: u32 = group * THREADS * DEPTH + thread;
  // Clamped loads need no branch, so all are in flight before any is used.
  var held: array<Pack, DEPTH>;
  unroll (i < DEPTH) { held[i] = combine(min(first + i * THREADS, (call.columns - 1) / 4)); }
  unroll (i < DEPTH) {
    let at: u32 = first + i * THREADS;
    if (at < call.columns / 4) {
      result[at] = Stored(held[i]);
    } else {
      unroll (j < 3) {
        if (at * 4 + j < call.columns) { result[at][j] = Element(held[i][j]); }
      }
    }
  }
}
