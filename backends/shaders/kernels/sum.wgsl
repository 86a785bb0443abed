// Each workgroup's sum of x, or of x y, over `steps` stretches. A Total is an Element in the last
// dispatch, and a Real before that.

@binding(1) var<storage, read> x: array<Stored>;
#if PRODUCTS
@binding(2) var<storage, read> y: array<Stored>;
@binding(3) var<storage, read_write> result: array<Total>;
fn term(at: u32) -> Pack { return Pack(x[at]) * Pack(y[at]); }
#else
@binding(2) var<storage, read_write> result: array<Total>;
fn term(at: u32) -> Pack { return Pack(x[at]); }
#endif

fn work(group: u32, thread: u32) {
  let whole: u32 = call.columns / 4;
  let last: u32 = (call.columns - 1) / 4;
  var sums: Pack = Pack(0);
  for (var turn: u32 = 0; turn < call.steps; turn++) {
    let first: u32 = (turn * call.groups + group) * THREADS * DEPTH + thread;
    var held: array<Pack, DEPTH>;
    unroll (i < DEPTH) { held[i] = term(min(first + i * THREADS, last)); }
    unroll (i < DEPTH) { sums += select(Pack(0), held[i], first + i * THREADS < whole); }
  }
  var sum: Real = sum_of(sums);
  if (group == 0 && thread < call.columns % 4) { sum += term(last)[thread]; }
  sum = reduce(sum, thread, THREADS, false);
  if (thread == 0) { result[group] = Total(sum); }
}
