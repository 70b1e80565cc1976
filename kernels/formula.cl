/* What printed formulas call. It follows real.cl, and computes what common/formula/operations.h does on the
 * host. */

/* A number with a fraction or an exponent, in the precision of `real`: a device may have no doubles. */
#define IN_double(number) number
#define IN_float(number) number##f
#define NUMBER(number) JOIN(IN_, SCALAR)(number)
#define LITERAL(number) ((real)(NUMBER(number)))

#define FORMULA_FUNCTION static inline __attribute__((always_inline, unused))

/* These three pass a NaN on, which the built-in ones do not. */
FORMULA_FUNCTION real formula_sign(real a) { return a > REAL(0) ? REAL(1) : a < REAL(0) ? REAL(-1) : a; }
FORMULA_FUNCTION real formula_min(real a, real b) { return a < b || a != a ? a : b; }
FORMULA_FUNCTION real formula_max(real a, real b) { return a > b || a != a ? a : b; }

/* In PoCL 3.1's vector forms of pow and fmod, a zero or subnormal number in one lane spoils the others. */
#define LANE_BY_LANE(function)                                                                   \
  FORMULA_FUNCTION real function##_by_lane(real a, real b) {                                     \
    scalar lanes[WIDTH], seconds[WIDTH];                                                         \
    STORE(a, lanes);                                                                             \
    STORE(b, seconds);                                                                           \
    for (int lane = 0; lane < WIDTH; lane++) lanes[lane] = function(lanes[lane], seconds[lane]); \
    return LOAD(lanes);                                                                          \
  }
LANE_BY_LANE(pow)
LANE_BY_LANE(fmod)

FORMULA_FUNCTION real formula_pow(real a, real b) {
  return WIDTH > 1 && IN_ANY_LANE(!isnormal(a)) ? pow_by_lane(a, b) : pow(a, b);
}

FORMULA_FUNCTION real formula_mod(real a, real b) {
  const real rest = fmod_by_lane(a, b);
  return rest != REAL(0) && (rest < REAL(0)) != (b < REAL(0)) ? rest + b : rest;
}

FORMULA_FUNCTION real formula_erfcx(real a) {
  real tail = a;
  for (int k = 12; k > 0; k--) tail = a + REAL(k) * LITERAL(0.5) / tail;
  return a < REAL(8) ? exp(a * a) * erfc(a) : LITERAL(0.56418958354775629) / tail;
}

/* Of degree 12. Even and odd powers are summed apart, which halves the chain of dependent operations. */
FORMULA_FUNCTION real polynomial(__constant const scalar *factors, real s) {
  real even = REAL(factors[12]), odd = REAL(factors[11]);
#pragma unroll
  for (int k = 10; k >= 0; k -= 2) {
    even = even * (s * s) + factors[k];
    if (k > 0) odd = odd * (s * s) + factors[k - 1];
  }
  return even + s * odd;
}

__constant scalar LANGEVIN_TOP[13] = {NUMBER(1.0),
                                      NUMBER(23.090196078431372),
                                      NUMBER(173.0842737094838),
                                      NUMBER(603.1104716118126),
                                      NUMBER(1136.2496850452849),
                                      NUMBER(1248.8583300390396),
                                      NUMBER(829.935919457694),
                                      NUMBER(335.7178121371639),
                                      NUMBER(80.90262730775935),
                                      NUMBER(10.958239466024548),
                                      NUMBER(0.7392119376290603),
                                      NUMBER(0.019026887912831785),
                                      NUMBER(7.975379548883219e-05)};
__constant scalar LANGEVIN_BOTTOM[13] = {NUMBER(3.0),
                                         NUMBER(120.47058823529412),
                                         NUMBER(1326.9794317727092),
                                         NUMBER(6285.0459673231),
                                         NUMBER(15439.628073262402),
                                         NUMBER(21646.877720676686),
                                         NUMBER(18194.7490034956),
                                         NUMBER(9339.059137633833),
                                         NUMBER(2903.5054022673635),
                                         NUMBER(525.9954943691782),
                                         NUMBER(51.005623696405166),
                                         NUMBER(2.219803589830375),
                                         NUMBER(0.027993582216580097)};

/* coth(a) - 1/a, with one division and no exponential. Up to 17 it is Lambert's continued fraction
 * a/(3 + a^2/(5 + a^2/(7 + ...))), multiplied out in s = (a/16)^2; all terms are positive, so nothing
 * cancels. Beyond 17, coth is 1 to within 4e-15. */
FORMULA_FUNCTION real formula_langevin(real a) {
  const real s = a * a * LITERAL(0.00390625);
  const real bottom = polynomial(LANGEVIN_BOTTOM, s);
  real top = polynomial(LANGEVIN_TOP, s);
  const real large = fabs(a) > LITERAL(1e18) ? LITERAL(1e18) : fabs(a);
  top = fabs(a) < REAL(17) ? a * top : copysign(large - REAL(1), a);
  return top * reciprocal(fabs(a) < REAL(17) ? bottom : large);
}

/* Where an argument lies along one axis of a table. Beyond the ends, and on a step, low equals high. */
typedef struct {
  int low, high;
  scalar weight, slope; /* of the value at `high` */
} TableInterval;

FORMULA_FUNCTION TableInterval table_locate(__global const scalar *axis, int count, bool stepped, scalar at) {
  int low = 0, high = count;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    if (axis[middle] <= at)
      low = middle;
    else
      high = middle;
  }
  TableInterval interval = {low, low, 0, 0};
  if (stepped || high == count || at < axis[0]) return interval;
  interval.high = high;
  interval.slope = 1 / (axis[high] - axis[low]);
  interval.weight = (at - axis[low]) * interval.slope;
  return interval;
}

FORMULA_FUNCTION scalar table_blend(TableInterval interval, bool slope, scalar low, scalar high) {
  return slope ? interval.slope * (high - low) : low + interval.weight * (high - low);
}

FORMULA_FUNCTION scalar table_knot(__global const scalar *axis, int count, bool above, scalar at) {
  const int k = table_locate(axis, count, true, at).low - (at < axis[0]) + above;
  return k < 0 ? -INFINITY : k < count ? axis[k] : INFINITY;
}

/* `table` holds: two counts, whether it is stepped, the two axes, and values[rows][columns]. `slopes` is as
 * in common/table.h. */
FORMULA_FUNCTION scalar table_value(__global const scalar *table, int slopes, scalar first, scalar second) {
  if (first != first || second != second) return first + second;
  const int columns = (int)table[0], rows = (int)table[1];
  if (slopes >= 4)
    return slopes & 1 ? table_knot(table + 3, columns, slopes & 4, first)
                      : table_knot(table + 3 + columns, rows, slopes & 4, second);
  const TableInterval i = table_locate(table + 3, columns, table[2] != 0, first);
  const TableInterval j = table_locate(table + 3 + columns, rows, table[2] != 0, second);
  __global const scalar *below = table + 3 + columns + rows + j.low * columns;
  __global const scalar *above = table + 3 + columns + rows + j.high * columns;
  return table_blend(j, slopes & 2, table_blend(i, slopes & 1, below[i.low], below[i.high]),
                     table_blend(i, slopes & 1, above[i.low], above[i.high]));
}

FORMULA_FUNCTION real formula_table(__global const scalar *table, int slopes, real first, real second) {
  scalar lanes[WIDTH], seconds[WIDTH];
  STORE(first, lanes);
  STORE(second, seconds);
  for (int lane = 0; lane < WIDTH; lane++)
    lanes[lane] = table_value(table, slopes, lanes[lane], seconds[lane]);
  return LOAD(lanes);
}

/* The sweep of common/formula/mean.h. Each lane has its own pieces, and one that is done takes empty ones. */
typedef struct {
  bool goes_on;
  real at, mean, span, high, start, end, length, coarse, fine, branch, unbroken, size;
  int count;
} Sweep;

#if JOIN(BYTES_OF_, SCALAR) == 8
#define EPSILON DBL_EPSILON
#define SWEEP_TOLERANCE LITERAL(1e-7)
#else
#define EPSILON FLT_EPSILON
#define SWEEP_TOLERANCE LITERAL(1e-5)
#endif

__constant scalar SWEEP_RULE[7][3] = {{0, NUMBER(1.0) / 12, NUMBER(11.0) / 420},
                                      {NUMBER(0.091751709536136984), 0, NUMBER(36.0) / 245},
                                      {NUMBER(0.27639320225002103), NUMBER(5.0) / 12, NUMBER(125.0) / 588},
                                      {NUMBER(0.5), 0, NUMBER(8.0) / 35},
                                      {NUMBER(0.72360679774997897), NUMBER(5.0) / 12, NUMBER(125.0) / 588},
                                      {NUMBER(0.90824829046386302), 0, NUMBER(36.0) / 245},
                                      {1, NUMBER(1.0) / 12, NUMBER(11.0) / 420}};

FORMULA_FUNCTION real sweep_inset(real end, real length) {
  return fmin(4 * EPSILON * fabs(end) + LITERAL(1e-12) * length, length / 16);
}

FORMULA_FUNCTION Sweep sweep_begin(real from, real to) {
  Sweep sweep;
  sweep.goes_on = true, sweep.count = 0;
  sweep.start = from < to ? from : to, sweep.high = from < to ? to : from;
  sweep.span = sweep.length = sweep.high - sweep.start;
  sweep.at = sweep.start + sweep_inset(sweep.start, sweep.span);
  sweep.end = sweep.mean = sweep.coarse = sweep.fine = sweep.branch = sweep.unbroken = sweep.size = REAL(0);
  return sweep;
}

FORMULA_FUNCTION void sweep_add(__private Sweep *sweep, real value, real reach, real branch) {
  if (sweep->count == 0) sweep->mean = sweep->span == REAL(0) ? value : REAL(0);
  sweep->goes_on = IN_ANY_LANE(sweep->span != REAL(0));
  const int k = sweep->count++ % 7;
  if (k == 0) {
    sweep->end = fmin(sweep->start + sweep->length, sweep->at + reach);
    sweep->end = fmin(fmax(sweep->end, sweep->start + 4 * EPSILON * fabs(sweep->start)), sweep->high);
    sweep->coarse = sweep->fine = REAL(0);
    sweep->branch = branch, sweep->unbroken = REAL(1);
  }
  const real length = sweep->end - sweep->start;
  const real share = sweep->span == REAL(0) ? REAL(0) : length / sweep->span;
  sweep->coarse += SWEEP_RULE[k][1] * value;
  sweep->fine += SWEEP_RULE[k][2] * value;
  sweep->unbroken = fabs(branch - sweep->branch) > REAL(0)
                        ? fmin(sweep->unbroken, SWEEP_RULE[max(k - 1, 1)][0])
                        : sweep->unbroken;
  if (k == 3) sweep->size = fmax(sweep->size, share * fabs(value));
  if (k < 6) {
    sweep->at =
        k < 5 ? sweep->start + SWEEP_RULE[k + 1][0] * length : sweep->end - sweep_inset(sweep->end, length);
    return;
  }

  /* The share of the piece to try next, which is 1 if it is taken. */
  const real allowed = SWEEP_TOLERANCE * fmax(sweep->size, fabs(sweep->mean));
  real cut = share * fabs(sweep->fine - sweep->coarse) > allowed ? LITERAL(0.25) : REAL(1);
  cut = sweep->unbroken < REAL(1) && share > LITERAL(1e-12) ? sweep->unbroken : cut;
  cut = length <= 64 * EPSILON * fabs(sweep->start) ? REAL(1) : cut;
  sweep->mean += cut < REAL(1) || share == REAL(0) ? REAL(0) : share * sweep->fine;
  sweep->start = cut < REAL(1) ? sweep->start : sweep->end;
  sweep->length = cut < REAL(1) ? cut * length : fmin(2 * sweep->length, sweep->high - sweep->start);
  sweep->at = sweep->start + sweep_inset(sweep->start, sweep->length);
  if (sweep->count >= 20000 * 7) sweep->mean = sweep->start < sweep->high ? REAL(NAN) : sweep->mean;
  sweep->goes_on = IN_ANY_LANE(sweep->start < sweep->high && !isnan(sweep->mean));
}
