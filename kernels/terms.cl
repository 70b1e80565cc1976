/* The weak form at one point: what the generated function `coefficients` fills in for kernels/element.cl. */
typedef struct {
  real C[4][4];                /* [test][trial], over value, d/dx, d/dy, d/dz */
  real D[4];                   /* [test] */
  real streamline[3], K[3][3]; /* tau v and the diffusivity, for SUPG at second order */
} Terms;
