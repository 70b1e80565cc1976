/* Colours a graph so that no neighbours are alike: see solver/multigrid/colouring.h. */

/* A hash of the number of a node. It is one to one, so no two nodes tie. */
STEP uint priority(uint node) {
  node = (node ^ node >> 16) * 0x7feb352du;
  node = (node ^ node >> 15) * 0x846ca68bu;
  return node ^ node >> 16;
}

/* Once its neighbours of higher priority are all coloured, a node takes the first colour that none has. */
STEP int choose_colour(int i, __global const int *starts, __global const int *columns,
                       __global const int *colours) {
  for (int first = 0;; first += 32) {
    uint unused = ~0u;
    EACH_NEIGHBOUR(k, i) {
      const int j = columns[k], colour = colours[j];
      if (colour == NOBODY && priority(j) > priority(i)) return NOBODY;
      if (colour >= first && colour < first + 32) unused &= ~(1u << (colour - first));
    }
    if (unused) return first + 31 - clz(unused & -unused);
  }
}

/* `progress` is how many nodes have a colour, and how many colours there are. */
__kernel void colour_round(int count, __global const int *restrict starts,
                           __global const int *restrict columns, __global const int *restrict before,
                           __global int *restrict after, volatile __global int *restrict progress) {
  EACH (i, count) {
    const int colour = after[i] = before[i] != NOBODY ? before[i] : choose_colour(i, starts, columns, before);
    if (colour != before[i]) atomic_inc(&progress[0]), atomic_max(&progress[1], colour + 1);
  }
}

/* `table` is [colours][count]. Its prefix sums then rank the nodes by colour. */
__kernel void mark_colours(int count, __global const int *restrict colours, __global int *restrict table) {
  EACH (i, count) table[colours[i] * count + i] = 1;
}

__kernel void read_ranks(int count, __global const int *restrict colours, __global const int *restrict table,
                         __global int *restrict ranks) {
  EACH (i, count) ranks[i] = table[colours[i] * count + i];
}
