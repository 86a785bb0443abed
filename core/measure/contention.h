#pragma once

#include <map>
#include <string>

namespace rafter {

// Watches how long this process's threads wait for a CPU that another program has.
class Contention {
 public:
  Contention();

  // Since this was made, for the thread that waited most, as a share of the time.
  // It is 0 where the kernel keeps no such record.
  [[nodiscard]] double share() const;

 private:
  double start_ns_;
  std::map<std::string, double> waited_ns_;
};

}  // namespace rafter
