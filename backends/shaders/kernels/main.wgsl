// A grid's side is limited, so a long one is folded into rows.
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u,
        @builtin(local_invocation_index) thread: u32) {
  let group = id.y * grid.x + id.x;
  if (group < call.groups) { work(group, thread); }
}
