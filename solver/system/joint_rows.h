/* The rows of several equations as one Layout. The unknowns at a node are neighbours in it. A fixed row whose
 * value follows other unknowns is free here, and its equation is that value. */
#pragma once

#include "solver/system/member.h"

typedef struct {
  Layout layout;
  int count;        /* of members */
  int32_t **rows;   /* [count][row_count of each]: its rows here */
  uint8_t *members; /* [row_count]: whose each row is, */
  int32_t *origins; /* [row_count]: and which it is there */
} JointRows;

/* Collective. */
JointRows joint_rows_create(Member *const *members, int count);
void joint_rows_free(JointRows *joint);

/* The node of the uncut mesh that a row is at. */
int32_t joint_node(const JointRows *joint, Member *const *members, int32_t row);
