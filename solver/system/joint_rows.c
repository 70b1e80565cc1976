#include "solver/system/joint_rows.h"

#include "mesh/lineage.h"

typedef struct {
  int32_t node, row;
  int member;
} Origin;

static int by_node(const void *first, const void *second) {
  const Origin *a = first, *b = second;
  return a->node != b->node       ? a->node - b->node
         : a->member != b->member ? a->member - b->member
                                  : a->row - b->row;
}

/* Adds one of the layout's four runs to `origins`, and returns where it ends. */
static int32_t add_run(Member *const *members, int count, bool ours, bool fixed, Origin *origins,
                       int32_t first) {
  int32_t end = first;
  for (int m = 0; m < count; m++) {
    const DofMap *dofs = members[m]->dofs;
    for (int32_t row = 0; row < dofs->layout.row_count; row++)
      if (layout_owns(&dofs->layout, row) == ours && dof_is_given(dofs, members[m]->model, row) == fixed)
        origins[end++] = (Origin){mesh_root_node(dofs->mesh, dofs->row_nodes[row]), row, m};
  }
  qsort(origins + first, end - first, sizeof *origins, by_node);
  return end;
}

/* Each owner tells the others its rows' numbers. `order` is [row_count], and lists the origins by row. */
static void sort_ghosts(Member *const *members, int count, const Origin *origins, int32_t *order,
                        Layout *layout) {
  SCRATCH double *numbers = NEW(double, layout->first_fixed);
  for (int m = 0; m < count; m++) {
    SCOPED(vector_free) Vector own = vector_create(&members[m]->dofs->layout);
    for (int32_t k = 0; k < layout->free_count; k++)
      if (origins[k].member == m) vector_update(&own)[origins[k].row] = (double)(layout->first_free + k);
    vector_share(&own);
    for (int32_t k = layout->free_count; k < layout->first_fixed; k++)
      if (origins[k].member == m) numbers[k] = vector_read(&own)[origins[k].row];
  }
  layout_sort_ghosts(layout, numbers, order);
}

static Route join_routes(const JointRows *joint, Member *const *members, bool is_out) {
  const int ranks = joint->layout.comm->size;
  Route route = {.starts = NEW(int, ranks + 1)};
  for (int rank = 0, count = 0; rank < ranks; route.starts[++rank] = count)
    for (int m = 0; m < joint->count; m++) {
      const Halo *halo = &members[m]->dofs->layout.halo;
      const Route *own = is_out ? &halo->out : &halo->in;
      for (int k = own->starts[rank]; k < own->starts[rank + 1]; k++)
        *APPEND(route.indices, count) = joint->rows[m][own->indices[k]];
    }
  return route;
}

JointRows joint_rows_create(Member *const *members, int count) {
  int64_t total = 0;
  for (int m = 0; m < count; m++) total += members[m]->dofs->layout.row_count;
  JointRows joint = {{.comm = members[0]->model->comm},
                     count,
                     NEW(int32_t *, count),
                     NEW(uint8_t, total),
                     NEW(int32_t, total)};
  Layout *layout = &joint.layout;
  SCRATCH Origin *origins = NEW(Origin, total);
  layout->free_count = add_run(members, count, true, false, origins, 0);
  layout->first_fixed = add_run(members, count, false, false, origins, layout->free_count);
  layout->end_of_our_fixed = add_run(members, count, true, true, origins, layout->first_fixed);
  layout->row_count = add_run(members, count, false, true, origins, layout->end_of_our_fixed);
  layout_count_free(layout);

  SCRATCH int32_t *order = NEW(int32_t, total);
  for (int32_t row = 0; row < layout->row_count; row++) order[row] = row;
  if (layout->comm->size > 1) sort_ghosts(members, count, origins, order, layout);
  for (int m = 0; m < count; m++) joint.rows[m] = NEW(int32_t, members[m]->dofs->layout.row_count);
  for (int32_t row = 0; row < layout->row_count; row++) {
    const Origin origin = origins[order[row]];
    joint.rows[origin.member][origin.row] = row;
    joint.members[row] = (uint8_t)origin.member, joint.origins[row] = origin.row;
  }
  layout->halo = (Halo){join_routes(&joint, members, true), join_routes(&joint, members, false)};
  return joint;
}

void joint_rows_free(JointRows *joint) {
  for (int m = 0; m < joint->count; m++) free(joint->rows[m]);
  halo_free(&joint->layout.halo);
  FREE(joint->rows, joint->members, joint->origins, joint->layout.ghost_numbers);
}

int32_t joint_node(const JointRows *joint, Member *const *members, int32_t row) {
  const DofMap *dofs = members[joint->members[row]]->dofs;
  return mesh_root_node(dofs->mesh, dofs->row_nodes[joint->origins[row]]);
}
