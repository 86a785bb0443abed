// rafter profile wgpu --shader matmul.wgsl --size 256x256x256 --flops '2*m*n*k' \
//   --bytes '4*(m*k+k*n+m*n)' --args 'c=out:f32[m*n]'

struct Shape {
  m: u32,
  n: u32,
  k: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(16, 16)
fn matmul(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= shape.m || id.x >= shape.n) {
    return;
  }
  var sum = 0.0;
  for (var i = 0u; i < shape.k; i++) {
    sum += a[id.y * shape.k + i] * b[i * shape.n + id.x];
  }
  c[id.y * shape.n + id.x] = sum;
}
