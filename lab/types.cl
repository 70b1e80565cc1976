/* The number types that every kernel of the lab may use. The host defines:
 *
 *   LAB_REAL    double or float
 *   LANES       how many of those fill one of the device's vectors: up to 16 on a CPU, 1 on a GPU
 *   LAB_REALS   that vector's type
 */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef LAB_REAL real;
typedef LAB_REALS reals;
