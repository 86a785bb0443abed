#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/ptx.h"
#include "core/tables/table.h"

namespace rafter {

struct PtxColumn {
  std::string title;
  const PtxKernel* kernel;
};

// A row for each statistic and a column for each kernel. Two also get their difference.
Table ptx_table(const std::vector<PtxColumn>& columns, bool with_change);

// The kernels that belong side by side: with several files, those of one name, and then those that
// are left. A lone file's come a few at a time. Titles number the files from 1.
std::vector<std::vector<PtxColumn>> side_by_side(std::span<const PtxFile> files);

std::string ptx_title(const PtxKernel& kernel);

}  // namespace rafter
