// Takes the program's NVTX calls. It needs neither CUDA nor CUPTI, so ranges that open before CUDA
// starts are recorded too.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cwchar>
#include <filesystem>
#include <map>
#include <vector>

#include "collectors/cuda/capture.h"
#include "collectors/cuda/spool.h"

namespace rafter::collector {
namespace {

using Domain = nvtxDomainHandle_t;
using Attributes = const nvtxEventAttributes_t*;

std::atomic<std::uint64_t> last_range = 0;
std::atomic<std::uint64_t> trigger_range = 0;

std::string narrow(const char* text) { return text == nullptr ? "" : text; }

std::string narrow(const wchar_t* text) try {
  if (text == nullptr) return {};
  // A path converts to UTF-8 whatever the program's locale.
  return std::filesystem::path(std::u32string(text, text + std::wcslen(text))).native();
} catch (const std::filesystem::filesystem_error&) {
  return "(not Unicode)";
}

void record(const auto& body) {
  out().add(body);
  out().flush_unless_held();
}

// The handle of a domain or a registered string is the address of its text.
template <class Handle>
Handle keep(std::string text) {
  static auto& mutex = *new std::mutex;
  static auto& texts = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return reinterpret_cast<Handle>(const_cast<char*>(texts.insert(std::move(text)).first->c_str()));
}

std::string narrow(Attributes attributes) {
  if (attributes == nullptr) return {};
  const nvtxMessageValue_t& message = attributes->message;
  switch (attributes->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return narrow(message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return narrow(message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return narrow(reinterpret_cast<const char*>(message.registered));
    default:
      return {};
  }
}

template <class Message>
nvtxRangeId_t start_in(Domain domain, Message message) {
  const std::uint64_t id = ++last_range;
  if (capture().is_over()) return id;
  const std::string own = narrow(message);
  const std::string name =
      domain == nullptr ? own : reinterpret_cast<const char*>(domain) + (": " + own);
  const spool::Control& control = out().control();
  if (std::uint64_t none = 0; control.trigger == spool::Trigger::range && control.opened &&
                              (own == control.range.data() || name == control.range.data()) &&
                              trigger_range.compare_exchange_strong(none, id)) {
    capture().start(spool::Trigger::range);
  }
  if (capture().is_on()) record(spool::RangeStart{now(), id, thread_number(), out().intern(name)});
  return id;
}

void end_in(Domain /*domain*/, nvtxRangeId_t id) {
  if (capture().is_on()) record(spool::RangeEnd{now(), id});
  if (trigger_range.compare_exchange_strong(id, 0)) capture().stop(spool::Trigger::range);
}

std::vector<nvtxRangeId_t>& stack_of(Domain domain) {
  // Libraries pop ranges in destructors that run after those of a thread's own variables.
  thread_local auto* const stacks = new std::map<Domain, std::vector<nvtxRangeId_t>>;
  return (*stacks)[domain];
}

template <class Message>
int push_in(Domain domain, Message message) {
  auto& stack = stack_of(domain);
  stack.push_back(start_in(domain, message));
  return static_cast<int>(stack.size() - 1);
}

int pop_in(Domain domain) {
  auto& stack = stack_of(domain);
  if (stack.empty()) return -1;
  end_in(domain, stack.back());
  stack.pop_back();
  return static_cast<int>(stack.size());
}

template <class Message>
nvtxRangeId_t start(Message message) {
  return start_in(nullptr, message);
}

template <class Message>
int push(Message message) {
  return push_in(nullptr, message);
}

template <class Letter>
Domain create_domain(const Letter* name) {
  return keep<Domain>(narrow(name));
}

template <class Letter>
nvtxStringHandle_t register_string(Domain /*domain*/, const Letter* text) {
  return keep<nvtxStringHandle_t>(narrow(text));
}

// NVTX leaves a function that is not set here doing nothing.
void install(const NvtxExportTableCallbacks& callbacks) {
  NvtxFunctionTable table = nullptr;
  unsigned last = 0;
  const auto set = [&](unsigned id, auto* function) {
    if (id <= last && table[id] != nullptr)
      *table[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  if (callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &last) == 0) return;
  set(NVTX_CBID_CORE_RangeStartEx, start<Attributes>);
  set(NVTX_CBID_CORE_RangeStartA, start<const char*>);
  set(NVTX_CBID_CORE_RangeStartW, start<const wchar_t*>);
  set(NVTX_CBID_CORE_RangeEnd, +[](nvtxRangeId_t id) { end_in(nullptr, id); });
  set(NVTX_CBID_CORE_RangePushEx, push<Attributes>);
  set(NVTX_CBID_CORE_RangePushA, push<const char*>);
  set(NVTX_CBID_CORE_RangePushW, push<const wchar_t*>);
  set(NVTX_CBID_CORE_RangePop, +[] { return pop_in(nullptr); });
  if (callbacks.GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &last) == 0) return;
  set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in<Attributes>);
  set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  set(NVTX_CBID_CORE2_DomainRangePushEx, push_in<Attributes>);
  set(NVTX_CBID_CORE2_DomainRangePop, pop_in);
  set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<char>);
  set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<wchar_t>);
  set(NVTX_CBID_CORE2_DomainCreateA, create_domain<char>);
  set(NVTX_CBID_CORE2_DomainCreateW, create_domain<wchar_t>);
}

}  // namespace
}  // namespace rafter::collector

// Each library that uses NVTX calls this, as NVTX_INJECTION64_PATH names the collector.
// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name.
extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || rafter::collector::Spool::get() == nullptr) return 0;
  rafter::collector::install(*callbacks);
  return 1;
}
