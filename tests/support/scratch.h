#pragma once

#include <filesystem>
#include <string>

namespace rafter::test {

// A new folder, which is RAFTER_HOME while it exists.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Returns the file's path.
  // NOLINTNEXTLINE(modernize-use-nodiscard): also called for its effect alone.
  std::string write(const std::string& name, const std::string& contents) const;

 private:
  std::filesystem::path path_;
};

// Makes workers find the plugins of one folder of tests/plugins, while it exists.
class TestPlugins {
 public:
  explicit TestPlugins(const std::string& folder = "faulty");
  TestPlugins(const TestPlugins&) = delete;
  TestPlugins& operator=(const TestPlugins&) = delete;
  ~TestPlugins();
};

std::filesystem::path test_plugin_folder(const std::string& folder);

// A file of resources/, which the build copies beside the executables.
std::string example(const std::string& name);

}  // namespace rafter::test
