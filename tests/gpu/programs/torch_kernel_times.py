"""Runs a script under torch.profiler, and prints each kernel's mean time in nanoseconds."""
import runpy
import sys

import torch

sys.argv = sys.argv[1:]
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    runpy.run_path(sys.argv[0], run_name="__main__")
for event in profile.key_averages():
    if event.device_type == torch.autograd.DeviceType.CUDA:
        print(f"kernel\t{1e3 * event.device_time}\t{event.key}")
