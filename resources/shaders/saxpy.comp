#version 450
// rafter profile vulkan --shader saxpy.comp --size 4M --args alpha=2 --flops '2*n' --bytes '12*n'
// -D THREADS=64 changes the workgroups.

#ifndef THREADS
#define THREADS 256
#endif
layout(local_size_x = THREADS) in;

layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Constants {
  uint n;
  float alpha;
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) y[i] += alpha * x[i];
}
