/* The number types that let one source serve every device. The host defines:
 *
 *   SCALAR   double or float
 *   WIDTH    elements per work-item: 1 on a GPU; 2, 4, 8 or 16 on a CPU, one in each vector lane
 */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

typedef SCALAR scalar;
#define BYTES_OF_float 4
#define BYTES_OF_double 8

/* A `real` holds one number for each of a work-item's elements. LOAD and STORE move it from and to WIDTH
 * consecutive scalars. Comparisons are used only as the condition of ?:, which works lane by lane. */
#if WIDTH == 1
typedef SCALAR real;
#define LOAD(address) (*(address))
#define STORE(value, address) (*(address) = (value))
#define IN_ANY_LANE(condition) (condition)
#else
typedef JOIN(SCALAR, WIDTH) real;
#define LOAD(address) JOIN(vload, WIDTH)(0, address)
#define STORE(value, address) JOIN(vstore, WIDTH)(value, 0, address)
#define IN_ANY_LANE(condition) any(condition)
#endif

/* A number in every lane. */
#define REAL(number) ((real)((scalar)(number)))

/* 1 / a, for an `a` that is neither zero nor infinite. A GPU divides doubles by a routine with branches,
 * across which its compiler overlaps nothing. So there the bits of `a`, negated, give a guess good to 5%, and
 * each of Newton's steps squares the error. */
static inline __attribute__((always_inline, unused)) real reciprocal(real a) {
#if WIDTH == 1 && JOIN(BYTES_OF_, SCALAR) == 8
  real guess = as_double(0x7FDE623822FC16E6UL - as_ulong(a)), error = 1 - a * guess;
#pragma unroll
  for (int step = 0; step < 4; step++) guess += guess * error, error *= error;
  return guess;
#else
  return 1 / a;
#endif
}
