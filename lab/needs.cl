/* Follows every kernel's source, and tells the host what that source declared. The compiler reads the
 * declarations, so they may be any constant expression. The host defines LAB_DIMENSIONS. */
#ifndef GROUP_X
#define GROUP_X (LAB_DIMENSIONS == 1 ? 64 : 16)
#endif
#ifndef GROUP_Y
#define GROUP_Y (LAB_DIMENSIONS == 1 ? 1 : 16)
#endif
#ifndef WORK_X
#define WORK_X 1
#endif
#ifndef WORK_Y
#define WORK_Y 1
#endif
#ifndef TRANSPOSED
#define TRANSPOSED 0
#endif

kernel void lab_needs(global int *lab_answer) {
  lab_answer[0] = GROUP_X;
  lab_answer[1] = GROUP_Y;
  lab_answer[2] = WORK_X;
  lab_answer[3] = WORK_Y;
  lab_answer[4] = TRANSPOSED;
}
