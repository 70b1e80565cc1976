/* Pairwise aggregation, and moving between levels: see solver/multigrid/aggregation.h.
 *
 * A graph is in compressed rows, `starts` and `columns`. It is symmetric, and includes its diagonal. */

#define EACH_NEIGHBOUR(k, node) \
  for (int k = starts[node], end_of_##k = starts[(node) + 1]; k < end_of_##k; k++)

enum { NOBODY = -1 };

/* A pair's weight must be at least this share of the strongest that its nodes have. */
#define STRONG 0.4f

/* The weight of an edge is what diffuses along it, with a share of what a flow carries along it:
 *
 *     w_ij = -(a_ij + a_ji) / 2 + share |a_ij - a_ji| / 2.
 *
 * Floats are enough to choose by, once `scale` has taken the units out. */
__kernel void weigh_edges(int count, double share, double scale, __global const int *restrict starts,
                          __global const int *restrict columns, __global const double *restrict values,
                          __global float *restrict weights) {
  EACH (i, count) EACH_NEIGHBOUR(k, i) {
      const int j = columns[k];
      const double a_ij = values[k], a_ji = values[find_column(columns, starts[j], starts[j + 1], i)];
      weights[k] = j == i ? -INFINITY : scale * (share * fabs(a_ij - a_ji) - (a_ij + a_ji));
    }
}

/* The least weight along which a node will pair. One without a positive weight takes any neighbour. */
__kernel void find_thresholds(int count, __global const int *restrict starts,
                              __global const float *restrict weights, __global float *restrict thresholds) {
  EACH (i, count) {
    float strongest = 0;
    EACH_NEIGHBOUR(k, i) strongest = weights[k] > strongest ? weights[k] : strongest;
    thresholds[i] = strongest > 0 ? STRONG * strongest : -FLT_MAX;
  }
}

/* How much both ends like an edge. Of edges that tie, they prefer the one whose numbers are closest. */
STEP float appeal(int i, int j, float weight) { return weight + fabs(weight) * 1e-3f * clz(abs(i - j)); }

#define IS_STRONG(k, i) (weights[k] >= thresholds[i] && weights[k] >= thresholds[columns[k]])

/* Each node's best neighbour among those before it, and among those after. `ends` is [count][2]. */
__kernel void choose_ends(int count, __global const int *restrict starts,
                          __global const int *restrict columns, __global const float *restrict weights,
                          __global const float *restrict thresholds, __global int *restrict ends) {
  EACH (i, count) {
    int before = NOBODY, after = NOBODY;
    float best_before = -INFINITY, best_after = -INFINITY;
    EACH_NEIGHBOUR(k, i) {
      if (!IS_STRONG(k, i)) continue;
      const int j = columns[k];
      const float liking = appeal(i, j, weights[k]);
      if (j < i && liking > best_before) best_before = liking, before = j;
      if (j > i && liking > best_after) best_after = liking, after = j;
    }
    ends[2 * i] = before, ends[2 * i + 1] = after;
  }
}

/* Nodes that choose each other form chains. A link is twice the number of a node further back in the chain,
 * plus one if that is an odd number of steps away. The first node links to itself. */
__kernel void link_chains(int count, __global const int *restrict ends, __global uint *restrict links) {
  EACH (i, count)
    links[i] = ends[2 * i] != NOBODY && ends[2 * ends[2 * i] + 1] == i ? 2 * ends[2 * i] + 1 : 2 * i;
}

/* Makes each link reach eight times as far. */
__kernel void jump_links(int count, __global const uint *restrict links, __global uint *restrict longer) {
  EACH (i, count) {
    uint link = links[i];
    for (int jump = 1; jump < 8; jump++) link = links[link / 2] ^ (link & 1);
    longer[i] = link;
  }
}

/* Each node at an odd place pairs with the one before it. */
__kernel void pair_along_chains(int count, __global const int *restrict ends,
                                __global const uint *restrict links, __global int *restrict mates) {
  EACH (i, count) {
    const int after = ends[2 * i + 1];
    mates[i] = links[i] & 1 ? ends[2 * i] : after != NOBODY && ends[2 * after] == i ? after : NOBODY;
  }
}

/* Each single node chooses the single neighbour that it likes best. */
__kernel void propose(int count, __global const int *restrict starts, __global const int *restrict columns,
                      __global const float *restrict weights, __global const float *restrict thresholds,
                      __global const int *restrict mates, __global int *restrict choices) {
  EACH (i, count) {
    int choice = NOBODY;
    float best = -INFINITY;
    if (mates[i] == NOBODY) EACH_NEIGHBOUR(k, i) {
        const int j = columns[k];
        if (!IS_STRONG(k, i) || mates[j] != NOBODY) continue;
        const float liking = appeal(i, j, weights[k]);
        if (liking > best) best = liking, choice = j;
      }
    choices[i] = choice;
  }
}

__kernel void accept(int count, __global const int *restrict choices, __global int *restrict mates) {
  EACH (i, count)
    if (choices[i] != NOBODY && choices[choices[i]] == i) mates[i] = choices[i];
}

/* A node left single chooses the paired neighbour to which it is most strongly tied, if there is one. */
__kernel void choose_hosts(int count, __global const int *restrict starts,
                           __global const int *restrict columns, __global const float *restrict weights,
                           __global const float *restrict thresholds, __global const int *restrict mates,
                           __global int *restrict hosts) {
  EACH (i, count) {
    int host = NOBODY;
    float best = thresholds[i];
    if (mates[i] == NOBODY) EACH_NEIGHBOUR(k, i)
    if (weights[k] >= best && mates[columns[k]] != NOBODY) best = weights[k], host = columns[k];
    hosts[i] = host;
  }
}

/* A pair is led by its first node. The guests of one host all follow its value, so they can pair off with
 * each other, and one left over joins the host. Were all to join it, a stiff node would gather thousands.
 * Nodes without neighbours pair off by their numbers, so that the levels still shrink. */
__kernel void follow_leaders(int count, __global const int *restrict starts,
                             __global const int *restrict columns, __global const int *restrict mates,
                             __global const int *restrict hosts, __global int *restrict leaders,
                             __global int *restrict leads) {
  EACH (i, count) {
    const int host = hosts[i];
    int leader = mates[i] == NOBODY ? i : min(i, mates[i]);
    if (host != NOBODY) {
      int waiting = NOBODY; /* a guest without a partner so far */
      EACH_NEIGHBOUR(k, host) {
        const int guest = columns[k];
        if (hosts[guest] != host) continue;
        if (guest == i && waiting != NOBODY) leader = waiting;
        waiting = waiting == NOBODY ? guest : NOBODY;
      }
      if (waiting == i) leader = min(host, mates[host]);
    }
    if (i % 2 && starts[i + 1] - starts[i - 1] == 2) leader = i - 1;
    leaders[i] = leader;
    leads[i] = leader == i;
  }
}

/* An aggregate has at most as many neighbours as its members have together. */
__kernel void bound_neighbours(int count, __global const int *restrict member_starts,
                               __global const int *restrict members, __global const int *restrict starts,
                               __global int *restrict bounds) {
  EACH (aggregate, count) {
    int bound = 0;
    for (int m = member_starts[aggregate]; m < member_starts[aggregate + 1]; m++)
      bound += starts[members[m] + 1] - starts[members[m]];
    bounds[aggregate] = bound;
  }
}

/* The graph of the aggregates, whose weights are the sums of their members'. Each row is kept sorted as it
 * grows, in room that may be too large for it. */
__kernel void merge_neighbours(int count, __global const int *restrict member_starts,
                               __global const int *restrict members, __global const int *restrict owners,
                               __global const int *restrict starts, __global const int *restrict columns,
                               __global const float *restrict weights, __global const int *restrict rooms,
                               __global int *restrict loose_columns, __global float *restrict loose_weights,
                               __global int *restrict lengths) {
  EACH (aggregate, count) {
    __global int *row = loose_columns + rooms[aggregate];
    __global float *sums = loose_weights + rooms[aggregate];
    int length = 0, place = 0;
    for (int m = member_starts[aggregate]; m < member_starts[aggregate + 1]; m++)
      EACH_NEIGHBOUR(k, members[m]) {
        const int column = owners[columns[k]];
        while (place > 0 && row[place - 1] >= column) place--;
        while (place < length && row[place] < column) place++;
        if (place < length && row[place] == column) {
          sums[place] += weights[k];
          continue;
        }
        for (int later = length++; later > place; later--)
          row[later] = row[later - 1], sums[later] = sums[later - 1];
        row[place] = column, sums[place] = weights[k];
      }
    lengths[aggregate] = length;
  }
}

__kernel void pack_rows(int count, __global const int *restrict rooms,
                        __global const int *restrict loose_columns,
                        __global const float *restrict loose_weights, __global const int *restrict starts,
                        __global int *restrict columns, __global float *restrict weights) {
  EACH (i, count) {
    const int shift = rooms[i] - starts[i];
    EACH_NEIGHBOUR(k, i) columns[k] = loose_columns[k + shift], weights[k] = loose_weights[k + shift];
  }
}

/* P^T A P: an entry of the coarse matrix is the sum of the fine ones between its two aggregates. */
__kernel void sum_coarse_rows(int count, __global const int *restrict member_starts,
                              __global const int *restrict members, __global const int *restrict owners,
                              __global const int *restrict starts, __global const int *restrict columns,
                              __global const double *restrict values,
                              __global const int *restrict coarse_starts,
                              __global const int *restrict coarse_columns, __global double *restrict coarse) {
  EACH (aggregate, count) {
    const int first = coarse_starts[aggregate], end = coarse_starts[aggregate + 1];
    for (int k = first; k < end; k++) coarse[k] = 0;
    for (int m = member_starts[aggregate]; m < member_starts[aggregate + 1]; m++)
      EACH_NEIGHBOUR(k, members[m])
    coarse[find_column(coarse_columns, first, end, owners[columns[k]])] += values[k];
  }
}

/* P^T r */
__kernel void restrict_residual(int count, __global const int *restrict member_starts,
                                __global const int *restrict members, __global const double *restrict fine,
                                __global double *restrict coarse) {
  EACH (aggregate, count) {
    double sum = 0;
    for (int m = member_starts[aggregate]; m < member_starts[aggregate + 1]; m++) sum += fine[members[m]];
    coarse[aggregate] = sum;
  }
}

/* P x */
__kernel void prolong(int count, __global const int *restrict owners, __global const double *restrict coarse,
                      __global double *restrict fine) {
  EACH (i, count) fine[i] = coarse[owners[i]];
}
