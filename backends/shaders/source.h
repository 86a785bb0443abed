#pragma once

// One source for each built-in kernel, in both languages.
//
// The files of kernels/ are WGSL in which every declaration states its type, so that a few
// rewritings make them GLSL. Bindings are in group 0. There are two additions:
//
//   #if NAME, #if !NAME, #else, #endif   Lines for when a constant is, or is not, set and nonzero.
//   unroll (i < COUNT) { ... }           The block once for each i. wgpu puts a counter in every
//                                        loop, which keeps drivers from unrolling it themselves.

#include "backends/shaders/shader.h"

namespace rafter::shaders {

enum class Language : std::uint8_t { wgsl, glsl };

// The kernel's whole text, with its bindings.
Shader compose(const Kernel& kernel, Language language);

// Changes whenever a file of kernels/ does, or the way that it is composed or launched.
std::string revision_of(const std::string& file);

}  // namespace rafter::shaders
