#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace rafter {

using Variables = std::vector<std::pair<std::string, std::string>>;

// For a forked child of a process with one thread. It also makes the child die with its parent.
void prepare_child(pid_t parent, const Variables& variables);

// Owns a child process, and kills it rather than leave it behind.
class Process {
 public:
  explicit Process(pid_t pid) : pid_(pid) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(); }

  // Kills it unless it has ended, and says how it did: "crashed (Segmentation fault)".
  std::string end();

 private:
  pid_t pid_;
};

// The folder of the running executable, where Rafter's other executables are.
std::filesystem::path executable_folder();

}  // namespace rafter
