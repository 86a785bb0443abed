// The matrix is one run of aligned packs, whatever the length of its rows. A line is a row's length
// rounded down to whole packs. A thread has a pack in each of DEPTH lines, and loads those round
// them, most of which come from L1.

@binding(1) var<storage, read> x: array<Stored>;
@binding(2) var<storage, read_write> result: array<Stored>;

// Four elements of the eight in `low` and `high`, from the `shift`th on.
fn across(low: Pack, high: Pack, shift: u32) -> Pack {
  let near: Pack = select(Pack(low.yzw, high.x), low, shift == 0);
  let far: Pack = select(Pack(low.w, high.xyz), Pack(low.zw, high.xy), shift == 2);
  return select(select(high, far, shift < 4), near, shift < 2);
}

fn starts_row(index: u32, within_pack: bool) -> bool {
  return !(ALIGNED == 1 && within_pack) && index % call.columns == 0;
}

fn work(group: u32, thread: u32) {
  let count: u32 = call.rows * call.columns;
  let line: u32 = call.columns / 4;
  let shift: u32 = (1 - ALIGNED) * (call.columns % 4);
  let id: u32 = group * THREADS + thread;
  let first: u32 = id + id / max(line, 1) * line * (DEPTH - 1);

  // Before the first pack, an index wraps and is clamped to the last.
  let last: u32 = (count - 1) / 4;
  var before: array<Pack, DEPTH + 2>;
  var own: array<Pack, DEPTH + 2>;
  var after: array<Pack, DEPTH + 2>;
  unroll (i < DEPTH + 2) {
    let at: u32 = first + i * line - line;
    own[i] = Pack(x[min(at, last)]);
    before[i] = Pack(x[min(at - 1, last)]);
    after[i] = Pack(x[min(at + 1, last)]);
  }
  unroll (i < DEPTH) {
    let at: u32 = first + i * line;
    let above: Pack = across(before[i], own[i], 4 - shift);
    let below: Pack = across(own[i + 2], after[i + 2], shift);
    let left: Pack = across(before[i + 1], own[i + 1], 3);
    let right: Pack = across(own[i + 1], after[i + 1], 1);
    var sides: Pack;
    unroll (e < 4) {
      let index: u32 = 4 * at + e;
      sides[e] = (select(Real(0), above[e], index >= call.columns) +
                  select(Real(0), below[e], index < count - call.columns)) +
                 (select(left[e], Real(0), starts_row(index, e > 0)) +
                  select(right[e], Real(0), starts_row(index + 1, e < 3)));
    }
    let value: Pack = call.s * own[i + 1] + call.t * sides;
    if (at < count / 4) {
      result[at] = Stored(value);
    } else if (ALIGNED == 0 && at == count / 4) {
      unroll (e < 3) {
        if (4 * at + e < count) { result[at][e] = Element(value[e]); }
      }
    }
  }
}
