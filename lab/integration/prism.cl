/* The reference prism, which every integration kernel may use: the triangle r, s >= 0, r + s <= 1, swept from
 * t = 0 to 1. Nodes 0, 1, 2 lie at (0,0), (1,0), (0,1) below, and 3, 4, 5 above them. */

/* The value and the derivatives by r, s and t of a triangle's function f times a line's function g. */
#define PRISM_PRODUCT(f, f_r, f_s, g, g_t) \
  { (f) * (g), (f_r) * (g), (f_s) * (g), (f) * (g_t) }
#define PRISM_LAYER(r, s, g, g_t) \
  PRISM_PRODUCT(1 - (r) - (s), -1, -1, g, g_t), PRISM_PRODUCT(r, 1, 0, g, g_t), PRISM_PRODUCT(s, 0, 1, g, g_t)
#define PRISM_POINT(r, s, t) \
  { PRISM_LAYER(r, s, 1 - (t), -1), PRISM_LAYER(r, s, t, 1) }
#define PRISM_LEVEL(t) \
  PRISM_POINT(1. / 6, 1. / 6, t), PRISM_POINT(2. / 3, 1. / 6, t), PRISM_POINT(1. / 6, 2. / 3, t)

/* [point][node][value, d/dr, d/ds, d/dt], at three points of the triangle on each of two Gauss levels. */
constant real PRISM_SHAPE[6][6][4] = {PRISM_LEVEL(0.21132486540518712), PRISM_LEVEL(0.78867513459481288)};

/* Of every point. */
#define PRISM_WEIGHT ((real)1 / 12)

/* geometry.cl follows twice: for one element, and for one in each lane. */
#define PRISM_NUMBER real
#define PRISM_FUNCTION shape_functions
