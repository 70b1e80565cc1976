/* The two limits of a device: how fast it computes, and how fast it moves memory. */

/* Nothing but multiply-adds, in enough independent chains to hide their latency. The host defines CHAINS. */
kernel void arithmetic(int rounds, global reals *result) {
  const real factor = 1 - (real)1 / rounds, term = get_global_id(0);
  reals chain[CHAINS], sum = 0;
#pragma unroll
  for (int c = 0; c < CHAINS; c++) chain[c] = result[get_global_id(0)] + (real)c;
#pragma unroll 8
  for (int round = 0; round < rounds; round++)
#pragma unroll
    for (int c = 0; c < CHAINS; c++) chain[c] = chain[c] * factor + term;
#pragma unroll
  for (int c = 0; c < CHAINS; c++) sum += chain[c];
  result[get_global_id(0)] = sum;
}

/* Copies the array's first half onto its second. */
kernel void copy(int half_count, global uint4 *items) {
  const size_t i = get_global_id(0);
  items[half_count + i] = items[i];
}
