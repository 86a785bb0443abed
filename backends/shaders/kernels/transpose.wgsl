// A workgroup turns a square tile in shared memory. There are `lanes` tiles from top to bottom.
//
// Stores that cover part of a sector are slow. So where the result's rows do not start on a
// multiple of EXTRA elements, each piece starts up to that many early, and the tile has that many
// more rows.

@binding(1) var<storage, read> x: array<Element>;
@binding(2) var<storage, read_write> result: array<Element>;

// The padding puts a column's elements in different banks.
const PITCH: u32 = SIDE + 1;
const ROWS_AT_ONCE: u32 = THREADS / SIDE;
var<workgroup> tile: array<Element, (SIDE + EXTRA) * PITCH>;

fn work(group: u32, thread: u32) {
  // Down a BAND of tiles, and so along the result's rows: scattered writes cost DRAM more than
  // scattered reads.
  let top: u32 = group / BAND % call.lanes * SIDE;
  let left: u32 = (group / BAND / call.lanes * BAND + group % BAND) * SIDE;
  let near: u32 = thread % SIDE;
  let far: u32 = thread / SIDE;

  var held: array<Element, LOADS>;
  unroll (i < LOADS) {
    let row: u32 = max(top + far + i * ROWS_AT_ONCE, EXTRA) - EXTRA;
    held[i] = x[min(row, call.rows - 1) * call.columns + min(left + near, call.columns - 1)];
  }
  unroll (i < LOADS) { tile[(far + i * ROWS_AT_ONCE) * PITCH + near] = held[i]; }
  workgroupBarrier();
  unroll (i < STORES) {
    let column: u32 = far + i * ROWS_AT_ONCE;
    let start: u32 = (left + column) * call.rows;
    let down: u32 = near + EXTRA - start % max(EXTRA, 1);
    let value: Element = tile[down * PITCH + column];
    // Above the first row, this wraps past the last.
    let row: u32 = top + down - EXTRA;
    if (row < call.rows && left + column < call.columns) { result[start + row] = value; }
  }
}
