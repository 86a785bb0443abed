// The compute probe. Each multiply-add raises a sum by one, so the sums count the work that ran.

@binding(1) var<storage, read_write> counts: array<Real>;

fn work(group: u32, thread: u32) {
  // Both are 1, which the compiler must not know.
  let scale: Stored = Stored(Pack(call.s));
  let rise: Stored = Stored(Pack(call.t));
  // Chains and threads start apart, or the compiler would do their work once.
  let start: Pack = Pack(0, 1, 2, 3) + Real(thread % 2);
  var low: Stored = Stored(start);
  var high: Stored = Stored(start + Real(4));
  for (var turn: u32 = 0; turn < call.steps; turn++) {
    unroll (i < DEPTH) {
      low = fma(low, scale, rise);
      high = fma(high, scale, rise);
    }
  }
  let gained: Real = sum_of((Pack(low) - start) + (Pack(high) - (start + Real(4))));
  let sum: Real = reduce(gained, thread, THREADS, false);
  if (thread == 0) { counts[group] = 2 * sum; }
}
