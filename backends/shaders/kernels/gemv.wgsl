// `lanes` threads share a row, and pass along it in `steps` stretches.

@binding(1) var<storage, read> a: array<Stored>;
@binding(2) var<storage, read> x: array<Stored>;
@binding(3) var<storage, read_write> result: array<Element>;

fn work(group: u32, thread: u32) {
  let row: u32 = (group * THREADS + thread) / call.lanes;
  let lane: u32 = thread & (call.lanes - 1);
  let packs: u32 = call.columns / WIDTH;
  let start: u32 = min(row, call.rows - 1) * packs;
  var sums: Pack = Pack(0);
  for (var turn: u32 = 0; turn < call.steps; turn++) {
    // Warps start on a multiple of SKEW in memory. Before the row's start, this wraps.
    let first: u32 = turn * call.lanes * DEPTH + lane - start % SKEW;
    var held: array<Pack, DEPTH>;
    unroll (i < DEPTH) { held[i] = Pack(a[start + min(first + i * call.lanes, packs - 1)]); }
    unroll (i < DEPTH) {
      let at: u32 = first + i * call.lanes;
      sums += held[i] * select(Pack(0), Pack(x[min(at, packs - 1)]), at < packs);
    }
  }
  let sum: Real = reduce(sum_of(sums), thread, call.lanes, false);
  if (lane == 0 && row < call.rows) { result[row] = Element(sum); }
}
