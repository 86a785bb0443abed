// A workgroup of DOWN x ACROSS threads computes a tile of c, and each thread ROWS rows by QUADS
// quads of that in registers. Slices of a and b, SLICE quads deep, pass through two buffers in
// shared memory, one being filled while the other is multiplied.

@binding(1) var<storage, read> a: array<Stored>;
@binding(2) var<storage, read> b: array<Stored>;
@binding(3) var<storage, read_write> c: array<Stored>;

const DOWN: u32 = THREADS / ACROSS;
const TILE_ROWS: u32 = DOWN * ROWS;
const TILE_QUADS: u32 = ACROSS * QUADS;
const A_QUADS: u32 = TILE_ROWS * SLICE;
const B_QUADS: u32 = 4 * SLICE * TILE_QUADS;
var<workgroup> a_slices: array<Quad, 2 * A_QUADS>;
var<workgroup> b_slices: array<Quad, 2 * B_QUADS>;

// Four elements of a row. Beyond the matrix, its edge repeats.
#if WIDE
fn quad_of_a(row: u32, quad: u32) -> Quad {
  return Quad(a[row * (call.depth / 4) + min(quad, call.depth / 4 - 1)]);
}
fn quad_of_b(row: u32, quad: u32) -> Quad {
  return Quad(b[row * (call.columns / 4) + min(quad, call.columns / 4 - 1)]);
}
fn store(row: u32, quad: u32, value: Quad) {
  if (quad < call.columns / 4) { c[row * (call.columns / 4) + quad] = Stored(value); }
}
#else
fn quad_of_a(row: u32, quad: u32) -> Quad {
  var value: Quad;
  unroll (e < 4) { value[e] = Real(a[row * call.depth + min(4 * quad + e, call.depth - 1)]); }
  return value;
}
fn quad_of_b(row: u32, quad: u32) -> Quad {
  var value: Quad;
  unroll (e < 4) { value[e] = Real(b[row * call.columns + min(4 * quad + e, call.columns - 1)]); }
  return value;
}
fn store(row: u32, quad: u32, value: Quad) {
  unroll (e < 4) {
    if (4 * quad + e < call.columns) { c[row * call.columns + 4 * quad + e] = Stored(value[e]); }
  }
}
#endif

var<private> next_a: array<Quad, A_FETCHES>;
var<private> next_b: array<Quad, B_FETCHES>;
var<private> sums: array<Quad, ROWS * QUADS>;

fn fetch(slice: u32, top: u32, left: u32, thread: u32) {
  unroll (i < A_FETCHES) {
    let row: u32 = top + thread / SLICE + i * (THREADS / SLICE);
    next_a[i] = quad_of_a(min(row, call.rows - 1), slice * SLICE + thread % SLICE);
  }
  unroll (i < B_FETCHES) {
    let row: u32 = slice * SLICE * 4 + thread / TILE_QUADS + i * (THREADS / TILE_QUADS);
    next_b[i] = quad_of_b(min(row, call.depth - 1), left + thread % TILE_QUADS);
  }
}

fn publish(slice: u32, thread: u32) {
  unroll (i < A_FETCHES) { a_slices[slice % 2 * A_QUADS + i * THREADS + thread] = next_a[i]; }
  unroll (i < B_FETCHES) {
    // Rows of zeros past the end of b cancel what repeats past the end of a.
    let row: u32 = slice * SLICE * 4 + thread / TILE_QUADS + i * (THREADS / TILE_QUADS);
    let quad: Quad = select(Quad(0), next_b[i], row < call.depth);
    b_slices[slice % 2 * B_QUADS + i * THREADS + thread] = quad;
  }
  workgroupBarrier();
}

fn multiply(slice: u32, down: u32, across: u32) {
  let a_first: u32 = slice % 2 * A_QUADS + down * SLICE;
  let b_first: u32 = slice % 2 * B_QUADS + across;
  unroll (p < SLICE) {
    var factors: array<Quad, ROWS>;
    unroll (i < ROWS) { factors[i] = a_slices[a_first + i * DOWN * SLICE + p]; }
    unroll (e < 4) {
      unroll (j < QUADS) {
        let quad: Quad = b_slices[b_first + (4 * p + e) * TILE_QUADS + j * ACROSS];
        unroll (i < ROWS) { sums[i * QUADS + j] += factors[i][e] * quad; }
      }
    }
  }
}

fn work(group: u32, thread: u32) {
  let tiles_across: u32 = (call.columns + 4 * TILE_QUADS - 1) / (4 * TILE_QUADS);
  let top: u32 = group / tiles_across * TILE_ROWS;
  let left: u32 = group % tiles_across * TILE_QUADS;
  // Each four threads are a square, so that pairs of them share every load from shared memory.
  let down: u32 = thread / (2 * ACROSS) * 2 + thread % 2;
  let across: u32 = thread / 2 % ACROSS;

  unroll (i < ROWS * QUADS) { sums[i] = Quad(0); }
  fetch(0, top, left, thread);
  for (var slice: u32 = 0; slice < call.steps; slice++) {
    publish(slice, thread);
    fetch(slice + 1, top, left, thread);
    multiply(slice, down, across);
  }
  unroll (i < ROWS) {
    let row: u32 = top + down + i * DOWN;
    if (row < call.rows) {
      unroll (j < QUADS) { store(row, left + across + j * ACROSS, sums[i * QUADS + j]); }
    }
  }
}
