#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

namespace rafter::wgpu {

// page.html in a browser, and calls of its functions. The page is served on the loopback address.
class Page {
 public:
  Page();
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page();

  // Queues a call, which is a function's name and its arguments. `data` is its last argument.
  void post(nlohmann::json call, std::span<const std::byte> data = {});
  // Makes the queued calls and this one, and gives its result: JSON, or a buffer's bytes. Throws
  // the first error of any of them.
  std::string ask(nlohmann::json call);

 private:
  struct Server;
  std::unique_ptr<Server> server_;
  nlohmann::json calls_ = nlohmann::json::array();
  std::string data_;
};

}  // namespace rafter::wgpu
