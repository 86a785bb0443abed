layout(local_size_x = THREADS) in;

void main() {
  uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  if (group < call.groups) work(group, gl_LocalInvocationIndex);
}
