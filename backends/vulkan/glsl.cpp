#include "backends/vulkan/glsl.h"

#include <algorithm>
#include <filesystem>
#include <shaderc/shaderc.hpp>

#include "backends/shaders/user_shader.h"

namespace rafter::vulkan {
namespace {

class Includer final : public shaderc::CompileOptions::IncluderInterface {
 public:
  shaderc_include_result* GetInclude(const char* name, shaderc_include_type /*type*/,
                                     const char* includer, std::size_t depth) override {
    constexpr std::size_t kDeepest = 64;
    auto* file = new File{{}, std::filesystem::path(includer).parent_path() / name};
    try {
      if (depth > kDeepest) throw Error(Fault::usage, file->path + " includes itself");
      file->text = shaders::plain_text(shaders::read_shader(file->path), file->path);
    } catch (const Error& error) {
      // With no name, the text is a message.
      file->path.clear();
      file->text = error.what();
    }
    file->result = {file->path.data(), file->path.size(), file->text.data(), file->text.size(),
                    file};
    return &file->result;
  }

  void ReleaseInclude(shaderc_include_result* result) override {
    delete static_cast<File*>(result->user_data);
  }

 private:
  struct File {
    shaderc_include_result result;
    std::string path, text;
  };
};

// Whether `text` has "constant_id ... NAME =" within one statement.
bool declares_constant(std::string_view text, const std::string& name) {
  for (std::size_t at = 0; (at = text.find("constant_id", at)) != std::string_view::npos; ++at) {
    const std::size_t start = std::min(text.find(')', at), text.size());
    std::string_view declared = text.substr(start, text.find_first_of("=;", start) - start);
    declared = declared.substr(0, declared.find_last_not_of(" \t\n") + 1);
    if (declared.substr(declared.find_last_of(" \t\n") + 1) == name) return true;
  }
  return false;
}

}  // namespace

Defines take_macros(const std::string& text, Defines& defines) {
  Defines macros = defines;
  std::erase_if(macros, [&](const auto& define) {
    return std::isdigit(define.first[0]) != 0 || declares_constant(text, define.first);
  });
  std::erase_if(defines, [&](const auto& define) { return macros.contains(define.first); });
  return macros;
}

std::string compile_glsl(const std::string& text, const std::string& path, const Defines& macros) {
  // On an early version, which is the default, glslang prints pages of its own built-ins.
  constexpr std::string_view kVersion = "#version";
  bool recent = false;
  for (auto at = text.find(kVersion); at != std::string::npos; at = text.find(kVersion, at + 1))
    recent = recent || std::atoi(text.c_str() + at + kVersion.size()) >= 310;
  if (!recent) {
    throw Error(Fault::usage, path + " is not SPIR-V, and has no #version line of 310 or later",
                "Begin GLSL with #version 450. WGSL is for the wgpu backend.");
  }
  // Its tables of built-in names take long to make, and last while any compiler does.
  static const auto& compiler = *new shaderc::Compiler;
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  options.SetIncluder(std::make_unique<Includer>());
  for (const auto& [name, value] : macros) options.AddMacroDefinition(name, value);
  // Drivers optimise it anyway, and optimising here would strip the names.
  const auto result =
      compiler.CompileGlslToSpv(text, shaderc_compute_shader, path.c_str(), options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success) {
    const std::string message = result.GetErrorMessage();
    throw Error(Fault::usage, message.substr(0, message.find_last_not_of('\n') + 1));
  }
  return {reinterpret_cast<const char*>(result.begin()),
          reinterpret_cast<const char*>(result.end())};
}

}  // namespace rafter::vulkan
