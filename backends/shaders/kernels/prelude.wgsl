// What every kernel begins with. Element is the type in memory, and Real that of the arithmetic.
// A kernel defines work(group, thread). source.h describes the dialect.

alias Quad = vec4<Real>;

// A pack is what a thread moves in one access. Without WIDE, that is a single element.
#if WIDE
const WIDTH: u32 = 4;
alias Stored = vec4<Element>;
alias Pack = vec4<Real>;
alias Exponents = vec4<i32>;
fn sum_of(p: Pack) -> Real { return (p.x + p.y) + (p.z + p.w); }
fn max_of(p: Pack) -> Real { return max(max(p.x, p.y), max(p.z, p.w)); }
#else
const WIDTH: u32 = 1;
alias Stored = Element;
alias Pack = Real;
alias Exponents = i32;
fn sum_of(p: Pack) -> Real { return p; }
fn max_of(p: Pack) -> Real { return p; }
#endif

// As in launch.h.
struct Sizes {
  rows: u32,
  columns: u32,
  depth: u32,
  lanes: u32,
  steps: u32,
  groups: u32,
  s: Real,
  t: Real,
}
@binding(0) var<uniform> call: Sizes;

var<workgroup> shares: array<Real, THREADS>;

// The sum or the largest of the values of `lanes` neighbouring threads, a power of two. Each of
// them gets the result.
fn reduce(value: Real, thread: u32, lanes: u32, largest: bool) -> Real {
  let lane: u32 = thread & (lanes - 1);
  var own: Real = value;
  shares[thread] = own;
  workgroupBarrier();
  // Eight to one at each turn, which takes few barriers.
  for (var count: u32 = lanes; count > 1; count /= 8) {
    let left: u32 = max(count / 8, 1);
    if (lane < left) {
      unroll (i < 7) {
        let reach: u32 = (i + 1) * left;
        let other: Real = shares[thread + min(reach, count - 1)];
        own = select(own + select(Real(0), other, reach < count), max(own, other), largest);
      }
      shares[thread] = own;
    }
    workgroupBarrier();
  }
  own = shares[thread - lane];
  workgroupBarrier();
  return own;
}
