#pragma once

// A user's shader, in either language: its file, its parameters and its launch.

#include "backends/shaders/launch.h"

namespace rafter::shaders {

// Throws a usage Error if the file cannot be read, or is empty.
std::string read_shader(const std::string& path);

// Source text without its byte-order mark and carriage returns.
std::string plain_text(std::string bytes, const std::string& path);

// NAME=VALUE, by name.
std::map<std::string, std::string> defines_of(const RafterCode& code);

// The value of a define that sets a constant of the shader. true and false are 1 and 0.
double constant_value(const std::string& name, const std::string& value);

// The error for a define that none of the shader's `constants` has the name or id of.
Error unknown_constant(const std::string& name, const std::string& kind,
                       const std::vector<std::string>& constants);

// The error for a binding that is an image, a sampler or an array of buffers.
Error not_a_buffer(const std::string& name);

// The entry point that `code` asks for, of those that its file has.
std::string choose_entry(const RafterCode& code, const std::vector<std::string>& entries);

// Stores a number as `dtype`. Throws a usage Error if it does not fit.
void store_number(const std::string& name, const std::string& dtype, long double value, void* to);

// A user's shader, compiled for a device.
class UserShader {
 public:
  UserShader(Device& device, const RafterCode& code);

  [[nodiscard]] const Shader& shader() const { return shader_; }
  void visit_parameters(const RafterVisitor& visitor) const;
  // The launch must not outlive this.
  void bind(const plugin::Arguments& in, Launch& launch) const;

 private:
  Shader shader_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace rafter::shaders
