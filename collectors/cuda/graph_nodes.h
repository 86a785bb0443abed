#pragma once

// A graph's nodes as ordinary work for a stream, with their own copies of all arguments.
// Everything here throws an unavailable Error, which names it, for a node that it cannot stand in
// for.

#include <functional>
#include <vector>

#include "collectors/cuda/vendor.h"
#include "collectors/cuda/work.h"

namespace rafter::collector {

struct GraphNode {
  // The child graph nodes that enclose it, and then itself. Updates name nodes by these.
  std::vector<CUgraphNode> handles;
  std::function<CUresult(CUstream)> run;
  // Of a kernel.
  Work* work = nullptr;
  std::vector<CUlaunchAttribute> attributes;
  CUfunction function = nullptr;
  std::uint32_t shared_bytes = 0;
};

// In an order that respects the edges, and is the same for graphs of one topology.
std::vector<GraphNode> unfold(CUgraph graph, CUcontext context);

// The program can lower the shared memory that a function allows, which a graph does not mind.
bool can_launch(const GraphNode& node);

void set_kernel(GraphNode& node, const CUDA_KERNEL_NODE_PARAMS& kernel, CUcontext context);
void set_copy(GraphNode& node, const CUDA_MEMCPY3D& copy);
void set_fill(GraphNode& node, const CUDA_MEMSET_NODE_PARAMS& fill);

}  // namespace rafter::collector
