#pragma once

namespace rafter {

// Serves one request from standard input, and answers on standard output. It loads no plugin
// itself, and ends its children as soon as its input closes.
void supervise();

}  // namespace rafter
