"""Runs a resolved kernel on one element, with nothing of prismfem. It reads JSON, and prints the output.

The input has `source`, `sizes` (the kernel's enums, such as NODES), `constants`, and the nodes' `positions`
and `u`. This is a program of its own, so that no OpenCL driver is loaded into pytest."""
import ctypes
import json
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

import numpy as np

opencl = ctypes.CDLL("libOpenCL.so.1")
ALL_DEVICES, READ_WRITE_COPY = c_uint64(0xFFFFFFFF), c_uint64(1 | 32)


def call(name, *arguments):
    error = getattr(opencl, name)(*arguments)
    assert error == 0, f"{name}: {error}"


def create(name, *arguments):
    function, error = getattr(opencl, name), c_int()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(error)))
    assert error.value == 0, f"{name}: {error.value}"
    return handle


def arrays_of(job):
    """The kernel's arguments, for a tile in which every element is the same."""
    scalar = np.float32 if "typedef float scalar" in job["source"] else float
    tile, positions = job["sizes"]["TILE"], np.array(job["positions"])
    positions = np.pad(positions, [(0, 0), (0, 3 - positions.shape[1])])
    leading = positions.astype(scalar)
    parts = [leading, positions - leading][:job["sizes"]["COORDINATE_PARTS"]]
    nodes, fields = np.repeat(np.arange(len(positions), dtype=np.int32), tile), np.zeros(1, scalar)
    return [np.array(job["constants"], scalar), nodes, np.hstack(parts).astype(scalar),
            np.array(job["u"], scalar), fields,
            np.full(job["sizes"]["OUTPUT_SIZE"] * tile, np.nan, scalar)]


def run(job):
    platform, device = c_void_p(), c_void_p()
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, ALL_DEVICES, 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c_uint64(0))
    program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(job["source"].encode())), None)
    call("clBuildProgram", program, 1, byref(device), b"", None, None)
    kernel = create("clCreateKernel", program, b"integrate")

    arrays = arrays_of(job)
    call("clSetKernelArg", kernel, 0, c_size_t(4), byref(c_int(1)))
    for index, array in enumerate(arrays, 1):
        buffer = create("clCreateBuffer", context, READ_WRITE_COPY, c_size_t(array.nbytes), array.ctypes)
        call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
    group, output = c_size_t(job["sizes"].get("SIDE", 1) * job["sizes"].get("TEAM", 1)), arrays[-1]
    call("clEnqueueNDRangeKernel", queue, kernel, 1, None, byref(group), byref(group), 0, None, None)
    call("clEnqueueReadBuffer", queue, buffer, 1, c_size_t(0), c_size_t(output.nbytes), output.ctypes,
         0, None, None)
    return output[::job["sizes"]["TILE"]].tolist()


if __name__ == "__main__":
    print(json.dumps(run(json.load(sys.stdin))))
