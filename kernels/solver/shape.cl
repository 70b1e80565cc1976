/* How the solver's kernels share out their work, on a CPU and on a GPU; see device/runner.h.
 *
 * Each work-group takes one piece of the `count` items, which are consecutive. GROUP is the most work-items
 * that a group has. On a CPU it is 1, and every loop below is then a plain one. No sum depends on the order
 * in which groups run, so every run on one device gives the same bits. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GLOBAL __global
#define STEP static inline __attribute__((always_inline))

#define LANE (GROUP == 1 ? 0 : (int)get_local_id(0))
#define LANES (GROUP == 1 ? 1 : (int)get_local_size(0))

#if GROUP == 1
#define SYNCHRONISE(fence)
#else
#define SYNCHRONISE(fence) barrier(fence)
#endif

/* Where a group's piece begins, in whole multiples of `grain`. */
STEP int piece_start(int count, int grain, uint group) {
  const uint grains = ((uint)count + grain - 1) / grain, groups = get_num_groups(0);
  return min((ulong)group * ((grains + groups - 1) / groups) * grain, (ulong)count);
}

/* Each work-item takes its share of the group's items. */
#define EACH(i, count)                                                  \
  for (int i = piece_start(count, LANES, get_group_id(0)) + LANE,       \
           end_of_##i = piece_start(count, LANES, get_group_id(0) + 1); \
       i < end_of_##i; i += LANES)

/* The whole group takes each of its items together. */
#define EACH_TOGETHER(i, count)                                     \
  for (int i = piece_start(count, 1, get_group_id(0)),              \
           end_of_##i = piece_start(count, 1, get_group_id(0) + 1); \
       i < end_of_##i; i++)

/* The sum over the group, for all of its work-items. `scratch` is [GROUP]. */
STEP double group_sum(double value, __local double *scratch) {
#if GROUP > 1
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[LANE] = value;
  for (int stride = GROUP / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE < stride && LANE + stride < LANES) scratch[LANE] += scratch[LANE + stride];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  value = scratch[0];
#endif
  return value;
}

/* A sum over all items takes two launches of one shape. The first leaves a piece for each group, and every
 * group of the second adds those up, so that the host need not wait for the number. */
STEP void leave_piece(double value, __global double *pieces, __local double *scratch) {
  value = group_sum(value, scratch);
  if (LANE == 0) pieces[get_group_id(0)] = value;
}

STEP double sum_of_pieces(__global const double *pieces, int count, __local double *scratch) {
  double sum = 0;
  for (int p = LANE; p < count; p += LANES) sum += pieces[p];
  return group_sum(sum, scratch);
}

/* Where a column is, in a sorted row from `first` to `end` that has it. The search takes no branch that
 * depends on the columns. */
STEP int find_column(__global const int *columns, int first, int end, int column) {
  for (int length = end - first; length > 1; length -= length / 2)
    first += columns[first + length / 2] <= column ? length / 2 : 0;
  return first;
}
