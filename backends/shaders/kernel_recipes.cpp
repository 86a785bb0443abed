#include <algorithm>
#include <bit>

#include "backends/shaders/launch.h"
#include "backends/shaders/source.h"

namespace rafter::shaders {
namespace {

using plugin::Arguments;

// The threads of a GPU that access memory together, and the bytes of a line of its caches.
constexpr std::uint64_t kWarp = 32;
constexpr std::uint64_t kLineBytes = 128;

// A catalogue operation's arguments, and the launch that they are bound to.
struct Operation {
  Operation(std::string op_name, Number type, const Arguments& in, Launch& target)
      : name(std::move(op_name)), number(std::move(type)), launch(&target) {
    std::uint32_t i = 0;
    if (in.is(1, RAFTER_INTEGER)) sizes.rows = in.count(i++);
    sizes.columns = in.count(i++);
    if (in.is(i, RAFTER_INTEGER)) sizes.depth = in.count(i++);
    for (double* real : {&sizes.s, &sizes.t}) {
      if (in.is(i, RAFTER_REAL)) *real = in.real(i++);
    }
    for (; i < in.size(); ++i) ranges.push_back(range_of(in, i, 4 * number.bytes));
  }

  [[nodiscard]] bool software() const { return launch->adapter().software; }

  // Whether it is worth compiling a pipeline for this very shape.
  [[nodiscard]] bool large() const { return sizes.rows * sizes.columns >= 256 << 10; }

  // The elements in a pack of a row.
  [[nodiscard]] std::uint64_t width() const { return sizes.columns % 4 == 0 ? 4 : 1; }
  [[nodiscard]] std::uint64_t packs() const { return sizes.columns / width(); }

  // The packs that a thread should have in flight, where a GPU needs `bytes`. A CPU needs none, and
  // takes long to compile them.
  [[nodiscard]] std::uint64_t depth(std::uint64_t bytes, std::uint64_t pack_width) const {
    const std::uint64_t packs = divide_up(bytes, pack_width * number.bytes);
    return software() ? std::min<std::uint64_t>(packs, 2) : packs;
  }

  void add(const std::string& file, Constants constants) const {
    launch->add(specialise(file, number, std::move(constants)), sizes, ranges);
  }

  std::string name;
  Number number;
  Launch* launch;
  Sizes sizes;
  std::vector<Range> ranges;
};

void bind_map(Operation op, const std::string& file) {
  const std::uint64_t depth = op.depth(16, 4);
  op.sizes.groups = divide_up(op.sizes.columns, 4 * depth * kThreads);
  op.add(file, {{"DEPTH", depth}, {"IN_PLACE", op.name == "saxpy"}});
}

// A second dispatch adds up the workgroups' sums in a fixed order. WGSL has no way for the last
// workgroup to see what the others wrote.
void bind_sum(Operation op, const std::string& file) {
  const auto add = [&](const Number& terms, const std::string& total, std::uint64_t most_groups) {
    const std::uint64_t depth = op.depth(64, 4);
    const std::uint64_t stretches = divide_up(op.sizes.columns, 4 * depth * kThreads);
    op.sizes.steps = divide_up(stretches, most_groups);
    op.sizes.groups = divide_up(stretches, op.sizes.steps);
    Kernel kernel =
        specialise(file, terms, {{"DEPTH", depth}, {"PRODUCTS", op.ranges.size() == 3}});
    kernel.types["Total"] = total;
    op.launch->add(kernel, op.sizes, op.ranges);
  };
  // One workgroup gets through this many sooner than a second dispatch starts.
  constexpr std::uint64_t kFew = 16 << 10;
  if (op.sizes.columns <= kFew) return add(op.number, op.number.name, 1);

  const std::uint64_t most_groups = op.software() ? 128 : 4096;
  const Number real{op.number.real, op.number.real, op.number.real_bytes()};
  const Range parts = op.launch->workspace(most_groups * real.bytes);
  const Range result = std::exchange(op.ranges.back(), parts);
  add(op.number, real.name, most_groups);
  op.ranges = {parts, result};
  op.sizes.columns = op.sizes.groups;
  add(real, op.number.name, 1);
}

// How a row is shared out: its lanes take `depth` packs each at every step.
struct Sharing {
  // As few lanes as can hold the row, up to `most`. A CPU is best off with long loops and few
  // barriers.
  Sharing(const Operation& op, std::uint64_t packs_each, std::uint64_t most)
      : depth(packs_each), narrow(op.software() && op.packs() < 64 << 10) {
    most = std::min<std::uint64_t>(most, std::bit_floor(op.launch->adapter().limits.threads));
    if (op.software()) most = narrow ? kWarp : kThreads;
    lanes = std::min(std::bit_ceil(divide_up(op.packs(), depth)), most);
  }

  // Long rows of single elements start up to this many early, so that warps start on lines.
  [[nodiscard]] std::uint64_t skew(const Operation& op) const {
    return op.width() == 1 && lanes >= 4 * kWarp ? kWarp : 1;
  }
  [[nodiscard]] std::uint64_t span(const Operation& op) const { return op.packs() + skew(op) - 1; }

  void add(Operation& op, const std::string& file, Constants constants) const {
    const std::uint64_t threads = std::max(lanes, narrow ? kWarp : kThreads);
    op.sizes.lanes = lanes;
    op.sizes.steps = divide_up(span(op), lanes * depth);
    op.sizes.groups = divide_up(op.sizes.rows, threads / lanes);
    constants.insert(
        {{"DEPTH", depth}, {"SKEW", skew(op)}, {"WIDE", op.width() == 4}, {"THREADS", threads}});
    op.add(file, std::move(constants));
  }

  std::uint64_t depth, lanes;
  bool narrow;
};

void bind_gemv(Operation op, const std::string& file) {
  Sharing sharing(op, op.depth(op.width() == 4 ? 64 : 32, op.width()), 2 * kThreads);
  // Several times what any GPU runs at once. More threads would only lengthen the reductions.
  constexpr std::uint64_t kEnoughThreads = 2 << 20;
  while (!op.software() && sharing.lanes > kWarp / 2 &&
         op.sizes.rows * sharing.lanes > kEnoughThreads)
    sharing.lanes /= 2;
  // The steps share the row evenly, so that few loads fall past its end.
  const std::uint64_t each = divide_up(sharing.span(op), sharing.lanes);
  if (op.large()) sharing.depth = divide_up(each, divide_up(each, sharing.depth));
  sharing.add(op, file, {});
}

void bind_rows(Operation op, const std::string& file) {
  constexpr std::uint64_t kMostLanes = 1024;
  // Thirty-two registers of each thread hold the row, in the type of the arithmetic.
  Sharing sharing(op, op.depth(32 * 4 * op.number.bytes / op.number.real_bytes(), op.width()),
                  kMostLanes);
  // So many threads have only 64 registers each, and with gains and biases too, they spill.
  if (sharing.lanes == kMostLanes && op.name == "layer_norm") sharing.depth /= 2;
  const bool fitted =
      op.large() && op.packs() <= sharing.lanes * std::max<std::uint64_t>(sharing.depth, 4);
  if (fitted) sharing.depth = divide_up(sharing.span(op), sharing.lanes);
  std::string which = op.name;
  std::ranges::transform(which, which.begin(), [](unsigned char c) { return std::toupper(c); });
  sharing.add(op, file,
              {{which, 1},
               {"LANES", fitted ? sharing.lanes : 0},
               {"WHOLE", fitted ? op.packs() / sharing.lanes : 0},
               {"DOUBLE", op.number.real == "f64"}});
}

void bind_transpose(Operation op, const std::string& file) {
  constexpr std::uint64_t kSectorBytes = 32;
  const std::uint64_t sector = kSectorBytes / op.number.bytes;
  // The threads load eight rows at a time.
  const std::uint64_t extra = op.sizes.rows % sector == 0 ? 0 : std::max<std::uint64_t>(sector, 8);
  const std::uint64_t side = op.software() ? kWarp : std::max(kLineBytes / op.number.bytes, kWarp);
  const std::uint64_t across = divide_up(op.sizes.columns, side);
  // Neighbouring bands share lines, which must still be in L2 after the whole of the first.
  const std::uint64_t widest = op.sizes.rows > 16 << 10 ? 16 : 4;
  const std::uint64_t band = op.large() ? divide_up(across, divide_up(across, widest)) : 1;
  op.sizes.lanes = divide_up(op.sizes.rows + extra, side);
  op.sizes.groups = op.sizes.lanes * round_up(across, band);
  op.add(file, {{"SIDE", side},
                {"EXTRA", extra},
                {"BAND", band},
                {"LOADS", (side + extra) * side / kThreads},
                {"STORES", side * side / kThreads}});
}

void bind_stencil(Operation op, const std::string& file) {
  const std::uint64_t line = op.sizes.columns / 4;
  const std::uint64_t depth = line == 0 ? 1 : op.depth(32, 4);
  const std::uint64_t packs = divide_up(op.sizes.rows * op.sizes.columns, 4);
  const std::uint64_t threads = line == 0 ? packs : divide_up(packs, depth * line) * line;
  op.sizes.groups = divide_up(threads, kThreads);
  op.add(file, {{"DEPTH", depth}, {"ALIGNED", op.width() == 4}});
}

struct GemmTile {
  std::uint64_t down, across;  // Threads.
  std::uint64_t rows, quads;   // Of each thread.
  std::uint64_t slice;         // In quads.

  [[nodiscard]] std::uint64_t a_quads() const { return down * rows * slice; }
  [[nodiscard]] std::uint64_t b_quads() const { return 4 * slice * across * quads; }
  [[nodiscard]] std::uint64_t groups(const Sizes& sizes) const {
    return divide_up(sizes.rows, down * rows) * divide_up(sizes.columns, 4 * across * quads);
  }
};

// The largest that fits in shared memory, and makes enough workgroups for a large GPU. Few large
// tiles run at once, so they need enough that a last, partial wave does not matter.
GemmTile choose_tile(const Operation& op) {
  constexpr GemmTile kLarge{16, 8, 8, 2, 4};
  const GemmTile medium{16, 8, 4, 2, 16 / op.number.real_bytes()};
  constexpr GemmTile kSmall{8, 4, 4, 1, 2};
  const auto suits = [&](const GemmTile& tile, std::uint64_t fewest_groups) {
    const std::uint64_t bytes = 2 * (tile.a_quads() + tile.b_quads()) * 4 * op.number.real_bytes();
    return !op.software() && bytes <= op.launch->adapter().limits.shared_bytes &&
           tile.groups(op.sizes) >= fewest_groups;
  };
  // The large tile's sums in f64 would take more registers than there are.
  if (op.number.real == "f32" && suits(kLarge, 1024)) return kLarge;
  return suits(medium, 128) ? medium : kSmall;
}

void bind_gemm(Operation op, const std::string& file) {
  const GemmTile tile = choose_tile(op);
  const std::uint64_t threads = tile.down * tile.across;
  op.sizes.groups = tile.groups(op.sizes);
  op.sizes.steps = divide_up(op.sizes.depth, 4 * tile.slice);
  op.add(file, {{"THREADS", threads},
                {"ACROSS", tile.across},
                {"ROWS", tile.rows},
                {"QUADS", tile.quads},
                {"SLICE", tile.slice},
                {"A_FETCHES", tile.a_quads() / threads},
                {"B_FETCHES", tile.b_quads() / threads},
                {"WIDE", op.width() == 4 && op.sizes.depth % 4 == 0}});
}

}  // namespace

std::vector<Recipe> kernel_recipes(const Adapter& adapter) {
  std::vector<Recipe> recipes;
  for (const Number& number : numbers_of(adapter)) {
    const auto add = [&](const std::string& op, const char* name, const std::string& file,
                         auto* bind) {
      recipes.push_back(
          {op, number.name, name, number.real, revision_of(file),
           [=](const Arguments& in, Launch& launch) { bind({op, number, in, launch}, file); }});
    };
    add("gemm", "register-tiled", "gemm.wgsl", bind_gemm);
    add("gemv", "lanes per row", "gemv.wgsl", bind_gemv);
    for (const char* op : {"dot", "reduce_sum"}) add(op, "two passes", "sum.wgsl", bind_sum);
    for (const char* op : {"vector_add", "saxpy", "triad"})
      add(op, "vectorised", "map.wgsl", bind_map);
    for (const char* op : {"softmax", "rms_norm", "layer_norm"})
      add(op, "row in registers", "rows.wgsl", bind_rows);
    add("transpose", "shared-memory tiles", "transpose.wgsl", bind_transpose);
    add("stencil", "sliding window", "stencil.wgsl", bind_stencil);
  }
  return recipes;
}

}  // namespace rafter::shaders
