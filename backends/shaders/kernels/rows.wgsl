// SOFTMAX, LAYER_NORM or RMS_NORM. Some lanes share a row, with DEPTH packs each.
//
// With a number of LANES, the pipeline is for rows of one width, and keeps them in registers.
// Without, it takes any row, and reads it in `steps` stretches for each of its three passes.

@binding(1) var<storage, read> x: array<Stored>;
#if SOFTMAX
@binding(2) var<storage, read_write> result: array<Stored>;
#else
@binding(2) var<storage, read> gain: array<Stored>;
#endif
#if RMS_NORM
@binding(3) var<storage, read_write> result: array<Stored>;
#endif
#if LAYER_NORM
@binding(3) var<storage, read> bias: array<Stored>;
@binding(4) var<storage, read_write> result: array<Stored>;
#endif

#if DOUBLE
// Neither language has exp for f64. This is 2^n times a Taylor series, for p <= 0.
fn power(p: Pack) -> Pack {
  let n: Pack = round(max(p, Pack(-708)) * 1.4426950408889634lf);
  let rest: Pack = (max(p, Pack(-708)) - n * 0.693145751953125lf) - n * 1.4286068203094173e-6lf;
  var sum: Pack = Pack(1);
  unroll (i < 13) { sum = Pack(1) + sum * rest * (1.0lf / Real(13 - i)); }
  return ldexp(sum, Exponents(n));
}
#else
fn power(p: Pack) -> Pack { return exp(p); }
#endif

#if SOFTMAX
fn shifted(p: Pack, centre: Real) -> Pack { return power(p - centre); }
fn term(p: Pack) -> Pack { return p; }
fn factor_of(sum: Real) -> Real { return 1 / sum; }
#else
fn shifted(p: Pack, centre: Real) -> Pack { return p - centre; }
fn term(p: Pack) -> Pack { return p * p; }
fn factor_of(sum: Real) -> Real { return 1 / sqrt(sum / Real(call.columns) + call.s); }
#endif

#if LANES
fn lanes() -> u32 { return LANES; }
fn steps() -> u32 { return 1; }
#else
fn lanes() -> u32 { return call.lanes; }
fn steps() -> u32 { return call.steps; }
#endif

// Whether every lane's ith pack is known to be in the row, so that it needs no test.
fn sure(i: u32) -> bool { return i < WHOLE && (i > 0 || SKEW == 1); }

fn inside(i: u32, first: u32) -> bool {
  return sure(i) || first + i * lanes() < call.columns / WIDTH;
}

// Outside the row, its last pack repeats.
fn position(i: u32, first: u32) -> u32 {
  if (sure(i)) { return first + i * lanes(); }
  return min(first + i * lanes(), call.columns / WIDTH - 1);
}

var<private> held: array<Pack, DEPTH>;

fn load(start: u32, first: u32) {
  unroll (i < DEPTH) { held[i] = Pack(x[start + position(i, first)]); }
}

fn work(group: u32, thread: u32) {
  let row: u32 = (group * THREADS + thread) / lanes();
  let start: u32 = min(row, call.rows - 1) * (call.columns / WIDTH);
  // Warps start on a multiple of SKEW in memory. Before the row's start, this wraps.
  let lane: u32 = (thread & (lanes() - 1)) - start % SKEW;
  let stretch: u32 = lanes() * DEPTH;
  if (LANES > 0) { load(start, lane); }

  var centre: Real = 0;
#if SOFTMAX
  centre = max_of(Pack(x[start]));
  for (var turn: u32 = 0; turn < steps(); turn++) {
    if (LANES == 0) { load(start, turn * stretch + lane); }
    unroll (i < DEPTH) { centre = max(centre, max_of(held[i])); }
  }
  centre = reduce(centre, thread, lanes(), true);
#endif
#if LAYER_NORM
  for (var turn: u32 = 0; turn < steps(); turn++) {
    let first: u32 = turn * stretch + lane;
    if (LANES == 0) { load(start, first); }
    unroll (i < DEPTH) { centre += select(Real(0), sum_of(held[i]), inside(i, first)); }
  }
  centre = reduce(centre, thread, lanes(), false) / Real(call.columns);
#endif

  // Backwards, so that each pass starts with what the one before has left in the cache.
  var sum: Real = 0;
  for (var turn: u32 = 0; turn < steps(); turn++) {
    let first: u32 = (steps() - 1 - turn) * stretch + lane;
    if (LANES == 0) { load(start, first); }
    unroll (i < DEPTH) {
      held[i] = shifted(held[i], centre);
      sum += select(Real(0), sum_of(term(held[i])), inside(i, first));
    }
  }
  let factor: Real = factor_of(reduce(sum, thread, lanes(), false));

  if (row >= call.rows) { return; }
  for (var turn: u32 = 0; turn < steps(); turn++) {
    let first: u32 = turn * stretch + lane;
    if (LANES == 0) { load(start, first); }
    unroll (i < DEPTH) {
      let at: u32 = position(i, first);
      if (LANES == 0) { held[i] = shifted(held[i], centre); }
      held[i] *= factor;
#if !SOFTMAX
      held[i] *= Pack(gain[at]);
#endif
#if LAYER_NORM
      held[i] += Pack(bias[at]);
#endif
      if (inside(i, first)) { result[start + at] = Stored(held[i]); }
    }
  }
}
