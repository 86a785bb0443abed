#pragma once

// Counters cannot see inside a CUDA graph. While a graph has kernels that are yet to be counted,
// its launch is therefore replaced by launches of its nodes, one after another on the same stream.
// Each node still runs exactly once. That needs a copy of the graph, kept in step with its updates.

#include <functional>

#include "collectors/cuda/vendor.h"

namespace rafter::collector {

// For the successful end of any driver call whose name starts with cuGraph.
void follow_graph_call(CUpti_CallbackId call, const CUpti_CallbackData& data);

// At the start of a graph's launch. If it is to be taken apart, this changes `graph` to one that
// does nothing, and returns what to do at the call's end. That gives the call's result.
std::function<CUresult()> take_apart(CUgraphExec& graph, CUstream stream,
                                     const CUpti_CallbackData& data);

}  // namespace rafter::collector
