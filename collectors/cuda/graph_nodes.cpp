#include "collectors/cuda/graph_nodes.h"

#include <map>

#include "collectors/cuda/registry.h"

namespace rafter::collector {
namespace {

constexpr std::string_view kUnfolding = "read a graph";

void require_not(bool present, const char* what) {
  if (present) throw Error(Fault::unavailable, what);
}

template <class Value>
Value of_node(CUresult (*function)(CUgraphNode, Value*), CUgraphNode node) {
  Value value{};
  check(function(node, &value), kUnfolding);
  return value;
}

std::vector<CUgraphNode> in_order(CUgraph graph) {
  const Driver& cu = driver();
  std::size_t count = 0;
  check(cu.cuGraphGetNodes(graph, nullptr, &count), kUnfolding);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) check(cu.cuGraphGetNodes(graph, nodes.data(), &count), kUnfolding);
  check(cu.cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &count), kUnfolding);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0)
    check(cu.cuGraphGetEdges_v2(graph, from.data(), to.data(), kinds.data(), &count), kUnfolding);

  std::map<CUgraphNode, std::size_t> waits_for;
  std::multimap<CUgraphNode, CUgraphNode> followers;
  for (std::size_t i = 0; i < count; ++i) {
    ++waits_for[to[i]];
    followers.emplace(from[i], to[i]);
  }
  std::erase_if(nodes, [&](CUgraphNode node) { return waits_for.contains(node); });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (auto [edge, end] = followers.equal_range(nodes[i]); edge != end; ++edge) {
      if (--waits_for[edge->second] == 0) nodes.push_back(edge->second);
    }
  }
  return nodes;
}

// The others affect only speed. The first word of each of these is 0 if it is unset.
std::vector<CUlaunchAttribute> attributes_of(CUgraphNode node) {
  std::vector<CUlaunchAttribute> attributes;
  for (const auto id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                        CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE}) {
    CUlaunchAttribute attribute{id};
    if (driver().cuGraphKernelNodeGetAttribute(node, id, &attribute.value) != CUDA_SUCCESS ||
        attribute.value.cooperative == 0)
      continue;
    require_not(id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                "a node that kernels can update");
    attributes.push_back(attribute);
  }
  return attributes;
}

void add_nodes(CUgraph graph, CUcontext context, const std::vector<CUgraphNode>& parents,
               std::vector<GraphNode>& nodes) {
  const Driver& cu = driver();
  for (CUgraphNode handle : in_order(graph)) {
    GraphNode node{parents};
    node.handles.push_back(handle);
    const CUgraphNodeType type = of_node(cu.cuGraphNodeGetType, handle);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      node.attributes = attributes_of(handle);
      set_kernel(node, of_node(cu.cuGraphKernelNodeGetParams, handle), context);
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      set_copy(node, of_node(cu.cuGraphMemcpyNodeGetParams, handle));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
      set_fill(node, of_node(cu.cuGraphMemsetNodeGetParams, handle));
    } else if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) {
      node.run =
          std::bind_front(cu.cuEventRecord, of_node(cu.cuGraphEventRecordNodeGetEvent, handle));
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      add_nodes(of_node(cu.cuGraphChildGraphNodeGetGraph, handle), context, node.handles, nodes);
    } else {
      require_not(type != CU_GRAPH_NODE_TYPE_EMPTY,
                  "a node that allocates, branches, waits or calls the host");
    }
    if (node.run) nodes.push_back(std::move(node));
  }
}

}  // namespace

std::vector<GraphNode> unfold(CUgraph graph, CUcontext context) {
  std::vector<GraphNode> nodes;
  add_nodes(graph, context, {}, nodes);
  return nodes;
}

bool can_launch(const GraphNode& node) {
  int allowed = 0;
  return node.shared_bytes == 0 ||
         (driver().cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      function_of(node.function)) == CUDA_SUCCESS &&
          node.shared_bytes <= static_cast<std::uint32_t>(allowed));
}

void set_kernel(GraphNode& node, const CUDA_KERNEL_NODE_PARAMS& kernel, CUcontext context) {
  require_not(kernel.ctx != nullptr && kernel.ctx != context, "kernels of several contexts");
  const Launch launch{
      kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern),
      {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
      {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
      kernel.sharedMemBytes,
      nullptr,
      kernel.kernelParams,
      kernel.extra};
  std::vector<std::string> arguments;
  node.work = &registry().work_of(launch, context, &arguments);
  require_not(node.work->nature.communicates, "a communication kernel");
  require_not(node.work->reaches_host, "a kernel that reaches host memory");
  node.function = launch.function;
  node.shared_bytes = launch.shared_bytes;
  node.run = [launch, arguments, attributes = node.attributes](CUstream stream) mutable {
    std::vector<void*> addresses(arguments.size() + 1);
    std::ranges::transform(arguments, addresses.begin(),
                           [](std::string& bytes) { return bytes.data(); });
    const auto& [grid, block] = std::tie(launch.grid, launch.block);
    const CUlaunchConfig config{grid[0],
                                grid[1],
                                grid[2],
                                block[0],
                                block[1],
                                block[2],
                                launch.shared_bytes,
                                stream,
                                attributes.data(),
                                static_cast<unsigned>(attributes.size())};
    return driver().cuLaunchKernelEx(&config, launch.function, addresses.data(), nullptr);
  };
}

void set_copy(GraphNode& node, const CUDA_MEMCPY3D& copy) {
  require_not(
      copy.Height > 1 || copy.Depth > 1 || copy.srcY + copy.srcZ + copy.dstY + copy.dstZ > 0 ||
          copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY,
      "a copy of rows");
  const auto address = [](CUmemorytype type, const void* host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? reinterpret_cast<CUdeviceptr>(host) : device;
  };
  node.run =
      std::bind_front(driver().cuMemcpyAsync,
                      address(copy.dstMemoryType, copy.dstHost, copy.dstDevice) + copy.dstXInBytes,
                      address(copy.srcMemoryType, copy.srcHost, copy.srcDevice) + copy.srcXInBytes,
                      copy.WidthInBytes);
}

void set_fill(GraphNode& node, const CUDA_MEMSET_NODE_PARAMS& fill) {
  require_not(fill.height > 1, "a fill of rows");
  const Driver& cu = driver();
  if (fill.elementSize == 4) {
    node.run = std::bind_front(cu.cuMemsetD32Async, fill.dst, fill.value, fill.width);
  } else if (fill.elementSize == 2) {
    node.run = std::bind_front(cu.cuMemsetD16Async, fill.dst,
                               static_cast<std::uint16_t>(fill.value), fill.width);
  } else {
    node.run = std::bind_front(cu.cuMemsetD8Async, fill.dst, static_cast<std::uint8_t>(fill.value),
                               fill.width);
  }
}

}  // namespace rafter::collector
