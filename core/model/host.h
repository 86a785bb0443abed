#pragma once

#include <sys/utsname.h>

#include <string>

namespace rafter {

inline std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

}  // namespace rafter
