#include "collectors/cpu/retrace.h"

#include <algorithm>
#include <limits>

#include "collectors/cpu/machine.h"

namespace rafter::sampling {
namespace {

// After an arrival, this much more shows whether the state is one of a short cycle.
constexpr std::uint64_t kAfterthoughtEffort = 2000;
// A false arrival comes at a random point of the cycle, so this finds three in four of any length.
constexpr std::uint64_t kThoroughFactor = 5;
// Translating a block or fetching a page takes about as long as this many steps.
constexpr std::uint64_t kFetchEffort = 500;
// So many rounds of a loop are run one by one before its end, or before the second stop.
constexpr double kLastRounds = 1.5;

// One round of a loop of linear blocks, and the state at its end.
struct Round {
  static constexpr std::size_t kMostBlocks = 8;

  std::size_t size = 0;
  std::array<Block*, kMostBlocks> blocks{};
  std::array<std::int64_t, kMostBlocks> compared{};  // At each one's end.
  std::array<std::uint64_t, kGeneralSlots> values{};
  std::uint64_t known = 0, loaded = 0;

  [[nodiscard]] auto path() const { return std::span(blocks).first(size); }
  [[nodiscard]] bool repeats(const Round& other) const {
    return known == other.known && loaded == other.loaded &&
           std::ranges::equal(path(), other.path());
  }
};

// In floating point, nothing overflows, and the last rounds make up for the rounding.
double difference(std::uint64_t to, std::uint64_t from) {
  return static_cast<double>(static_cast<std::int64_t>(to - from));
}

class Retracer {
 public:
  Retracer(Code& code, Moment& from, Moment* to, const Limits& limits)
      : code_(&code),
        from_(&from),
        to_(to),
        limits_(limits),
        machine_(from.registers, from.memory) {}

  Route run() {
    Block* block = &code_->at(from_->registers.pc);
    while (block != nullptr && effort_ < enough_ && spent() < limits_.effort &&
           instructions_ < limits_.instructions && enter(*block)) {
      block = follow(*block);
    }
    if (route_.ending != Ending::arrived) note_passages();
    for (Block* own : visited_) {
      own->runs = 0;
      for (Block::Masked& masked : own->masked) masked.lanes_run = 0;
    }
    route_.effort = spent();
    return std::move(route_);
  }

 private:
  [[nodiscard]] std::size_t fetched() const { return code_->size() + from_->memory.size(); }
  [[nodiscard]] std::uint64_t spent() const {
    return effort_ + (kFetchEffort * (fetched() - fetched_before_));
  }

  [[nodiscard]] bool holds_goal(const Block& block) const {
    return to_ != nullptr && to_->registers.pc - block.address < block.length;
  }

  bool enter(Block& block) {
    if (block.runs++ == 0) visited_.push_back(&block);
    effort_ += block.steps.size() + 1;
    instructions_ += block.work.instructions;

    std::span<const Step> steps = block.steps;
    if (holds_goal(block)) {
      const auto before =
          std::ranges::lower_bound(steps, to_->registers.pc - block.address, {}, &Step::offset) -
          steps.begin();
      if (!machine_.run(block, steps.first(before))) return false;
      check_arrival();
      steps = steps.subspan(before);
    }
    return machine_.run(block, steps);
  }

  Block* follow(Block& block) {
    std::optional<bool> taken;
    if (block.exit == Block::Exit::jump) taken = true;
    if (block.exit == Block::Exit::branch) taken = machine_.holds(block.condition);
    watch_for_loop(block, taken == true && block.target <= block.address);
    if (block.exit == Block::Exit::computed &&
        (machine_.registers.known & bit(kFirstTemporary)) != 0)
      return &code_->at(machine_.registers.values[kFirstTemporary]);
    if (!taken) return nullptr;
    Block*& next = block.next[*taken ? 1 : 0];
    if (next == nullptr) next = &code_->at(*taken ? block.target : block.address + block.length);
    return next;
  }

  [[nodiscard]] bool agrees(std::uint64_t slots) const {
    const Registers& own = machine_.registers;
    for (slots &= own.known & (bit(kGeneralSlots) - 1); slots != 0; slots &= slots - 1) {
      const int slot = std::countr_zero(slots);
      if (own.values[slot] != to_->registers.values[slot]) return false;
    }
    return true;
  }

  // Other threads and vector stores also write to a stack, so bytes that the emulation has not
  // written may differ. But they may be the counter of a loop further out, so it goes on looking.
  void check_arrival() {
    if (!agrees(~0ULL)) return;
    effort_ += kFetchEffort;
    const auto differences = machine_.overlay.differences(to_->memory, to_->registers.values[kRsp]);
    if (!differences || differences > fewest_differences_) return;
    if (differences == fewest_differences_) {
      route_.ending = Ending::ambiguous;
      enough_ = 0;
      return;
    }
    fewest_differences_ = *differences;
    route_.ending = Ending::arrived;
    route_.effort_to_arrive = effort_ + (kFetchEffort * from_->memory.size());
    note_passages();
    if (differences == 0U)
      enough_ = ((limits_.thorough ? kThoroughFactor : 1) * effort_) + kAfterthoughtEffort;
  }

  void watch_for_loop(Block& block, bool goes_back) {
    Round& now = rounds_[rounds_seen_ % 3];
    if (block.is_linear && now.size < Round::kMostBlocks) {
      now.blocks[now.size] = &block;
      now.compared[now.size++] = block.exit == Block::Exit::branch ? machine_.compared : 0;
      if (!goes_back) return;
      std::copy_n(machine_.registers.values.begin(), kGeneralSlots, now.values.begin());
      now.known = machine_.registers.known;
      now.loaded = machine_.loaded;
      ++rounds_seen_;
      if (rounds_seen_ >= 3 &&
          skip_rounds(rounds_[rounds_seen_ % 3], rounds_[(rounds_seen_ + 1) % 3], now))
        rounds_seen_ = 0;
    } else {
      rounds_seen_ = 0;
    }
    rounds_[rounds_seen_ % 3].size = machine_.loaded = 0;
  }

  // Once a linear loop has changed its registers by the same amounts twice, it will until one of
  // its comparisons turns.
  bool skip_rounds(const Round& first, const Round& last, const Round& now) {
    if (!now.repeats(last) || now.known != first.known ||
        now.blocks[0]->address != now.path().back()->target)
      return false;
    double rounds = std::numeric_limits<double>::infinity();
    double instructions = 0;
    std::uint64_t written = 0;
    bool passes_goal = false;
    for (std::size_t i = 0; i < now.size; ++i) {
      const double left =
          difference(0, now.compared[i]) / difference(now.compared[i], last.compared[i]);
      if (left >= 0) rounds = std::min(rounds, left - kLastRounds);
      instructions += now.blocks[i]->work.instructions;
      written |= now.blocks[i]->written;
      passes_goal |= holds_goal(*now.blocks[i]);
    }
    rounds = std::min(rounds, (limits_.instructions - instructions_) / instructions);

    const bool near_goal = passes_goal && agrees(~written);
    std::array<std::uint64_t, kGeneralSlots> strides{};
    for (Slot slot = 0; slot < kGeneralSlots && rounds >= 1; ++slot) {
      if ((now.known & bit(slot)) == 0) continue;
      strides[slot] = now.values[slot] - last.values[slot];
      if (strides[slot] != last.values[slot] - first.values[slot]) return false;
      if (strides[slot] == 0 || !near_goal) continue;
      const double left =
          difference(to_->registers.values[slot], now.values[slot]) / difference(strides[slot], 0);
      if (left > -kLastRounds) rounds = std::min(rounds, left - kLastRounds);
    }
    if (rounds < 1) return false;
    const auto skipped = static_cast<std::uint64_t>(rounds);
    for (Slot slot = 0; slot < kGeneralSlots; ++slot)
      machine_.registers.values[slot] += skipped * strides[slot];
    machine_.registers.known &= ~(written & (bit(kThreadBase) - bit(kFirstVector)));
    for (Block* block : now.path()) {
      block->runs += skipped;
      for (Block::Masked& masked : block->masked) masked.lanes_run += skipped * masked.last_lanes;
    }
    instructions_ += static_cast<double>(skipped) * instructions;
    return true;
  }

  void note_passages() {
    route_.passages.clear();
    for (const Block* block : visited_) {
      Work work;
      work.add(block->work, static_cast<double>(block->runs));
      for (const Block::Masked& masked : block->masked)
        work.add(masked.cost.per_lane, static_cast<double>(masked.lanes_run));
      route_.passages.push_back({block->address, block->length, work});
    }
    route_.pages = from_->memory.size();
  }

  Code* code_;
  Moment *from_, *to_;
  Limits limits_;
  Machine machine_;
  Route route_;
  std::size_t fetched_before_ = fetched();
  std::vector<Block*> visited_;
  std::uint64_t effort_ = 0, enough_ = ~0ULL;
  double instructions_ = 0;
  std::size_t fewest_differences_ = ~0ULL;
  std::array<Round, 3> rounds_{};
  std::size_t rounds_seen_ = 0;
};

}  // namespace

Route retrace(Code& code, Moment& from, Moment* to, const Limits& limits) {
  return Retracer(code, from, to, limits).run();
}

}  // namespace rafter::sampling
