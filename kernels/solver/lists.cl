/* Prefix sums, and sorting items into groups by a key: see solver/multigrid/lists.h. */

__kernel void fill_integers(int count, int value, __global int *list) {
  EACH (i, count) list[i] = value;
}

__kernel void count_up(int count, __global int *list) {
  EACH (i, count) list[i] = i;
}

/* looked_up[i] = table[keys[i]] */
__kernel void look_up(int count, __global const int *restrict keys, __global const int *restrict table,
                      __global int *restrict looked_up) {
  EACH (i, count) looked_up[i] = table[keys[i]];
}

__kernel void pick(int count, int stride, __global const int *restrict list, __global int *restrict picked) {
  EACH (i, count) picked[i] = list[i * stride];
}

/* Doubles add integers exactly. */
__kernel void sum_lengths(int count, __global const int *restrict lengths, __global double *restrict pieces) {
  __local double scratch[GROUP];
  int sum = 0;
  EACH (i, count) sum += lengths[i];
  leave_piece(sum, pieces, scratch);
}

/* In place, from lengths to starts. Here each work-item has a run of its group's piece. */
__kernel void scan_lengths(int count, __global const double *restrict pieces, __global int *restrict list) {
  __local double scratch[GROUP];
  __local int sums[GROUP];
  const int start = piece_start(count, LANES, get_group_id(0)),
            stop = piece_start(count, LANES, get_group_id(0) + 1);
  const int run = (stop - start + LANES - 1) / LANES, first = min(start + LANE * run, stop),
            end = min(first + run, stop);
  int sum = 0;
  for (int i = first; i < end; i++) sum += list[i];
  sums[LANE] = sum;
  sum = sum_of_pieces(pieces, get_group_id(0), scratch);
  for (int lane = 0; lane < LANE; lane++) sum += sums[lane];
  for (int i = first; i < end; i++) {
    const int length = list[i];
    list[i] = sum, sum += length;
  }
  if (first < end && end == count) list[count] = sum;
}

/* The slots within a group come in any order, and sort_members then undoes that. */
__kernel void take_slots(int count, __global const int *restrict keys, volatile __global int *restrict sizes,
                         __global int *restrict slots) {
  EACH (i, count) slots[i] = atomic_inc(&sizes[keys[i]]);
}

__kernel void place_members(int count, __global const int *restrict keys, __global const int *restrict slots,
                            __global const int *restrict starts, __global int *restrict members) {
  EACH (i, count) members[starts[keys[i]] + slots[i]] = i;
}

__kernel void sort_members(int count, __global const int *restrict starts, __global int *restrict members) {
  EACH (group, count)
    for (int sorted = starts[group] + 1; sorted < starts[group + 1]; sorted++) {
      int member = members[sorted], k = sorted;
      for (; k > starts[group] && members[k - 1] > member; k--) members[k] = members[k - 1];
      members[k] = member;
    }
}
