#include "integration/kernel_source.h"

#include "common/text.h"
#include "integration/gather_map.h"

#include "kernels/element.cl.h"
#include "kernels/formula.cl.h"
#include "kernels/gather.cl.h"
#include "kernels/large_element.cl.h"
#include "kernels/point.cl.h"
#include "kernels/real.cl.h"
#include "kernels/terms.cl.h"

#include <stdio.h>

FormulaCode *weak_form_code(const WeakForm *form, KernelUnits units) {
  const Formula *list[WEAK_FORM_LENGTH];
  char names[WEAK_FORM_LENGTH][32];
  const char *targets[WEAK_FORM_LENGTH];
  weak_form_list(form, list);
  for (int i = 0; i < WEAK_FORM_LENGTH; i++) {
    const int k = i - WEAK_FORM_DIFFUSIVITY;
    if (i < WEAK_FORM_LOAD)
      snprintf(names[i], sizeof names[i], "terms->C[%d][%d]", i / FORM_SIZE, i % FORM_SIZE);
    else if (i < WEAK_FORM_STREAMLINE)
      snprintf(names[i], sizeof names[i], "terms->D[%d]", i - WEAK_FORM_LOAD);
    else if (k < 0)
      snprintf(names[i], sizeof names[i], "terms->streamline[%d]", i - WEAK_FORM_STREAMLINE);
    else
      snprintf(names[i], sizeof names[i], "terms->K[%d][%d]", k / 3, k % 3);
    targets[i] = names[i];
  }
  return formula_code_create(list, targets, WEAK_FORM_LENGTH,
                             units.overlaps ? units.overlaps->is_nodal : NULL);
}

int nodal_value_count(const FormulaCode *code) {
  return code->uses & USES_LEVELS ? 2 + TIME_LEVELS
         : code->uses & USES_RATE ? 2
                                  : (code->uses & USES_SOLUTION) != 0;
}

/* Only large_element.cl takes second derivatives. */
static bool is_large(CellType type, const WeakForm *form) {
  return cell_info(type)->node_count > 8 || weak_form_has_curvature(form);
}

/* Three columns for each work-item fill about half of a GPU's registers. */
Teams element_teams(const Engine *engine, CellType type, const WeakForm *form) {
  enum { COLUMNS = 3, SIDE = 16 };
  if (engine->group == 1 || !is_large(type, form)) return (Teams){1, 1};
  return (Teams){(cell_info(type)->node_count + COLUMNS - 1) / COLUMNS, SIDE};
}

static void define(Text *text, const char *name, long value) {
  text_add(text, "#define %s %ld\n", name, value);
}

#define DEFINE_AS_HERE(text, name) define(text, #name, name)

static void add_number_types(Text *text, Precision precision, int width) {
  text_add(text, "#define SCALAR %s\n", precision == PRECISION_SINGLE ? "float" : "double");
  define(text, "WIDTH", width);
  text_add(text, "\n%s\n", KERNELS_REAL_CL);
}

static void add_sizes(Text *text, const Engine *engine, const CellInfo *cell, const Rule *rule,
                      const FormulaCode *code) {
  text_add(text, "/* This kernel integrates %s elements. */\n", cell->name);
  define(text, "DIMENSION", cell->dimension);
  define(text, "NODES", cell->node_count);
  define(text, "CORNERS", cell->corner_count);
  define(text, "POINTS", rule->count);
  define(text, "TILE", engine->tile);
  define(text, "COORDINATE_PARTS", engine->precision == PRECISION_SINGLE ? 2 : 1);
  define(text, "UNROLL_POINTS", engine->unroll && cell->order == 1 && !(code->uses & USES_LEVELS));
  DEFINE_AS_HERE(text, VAR_X);
  DEFINE_AS_HERE(text, VAR_U);
  DEFINE_AS_HERE(text, VAR_DUDT);
  DEFINE_AS_HERE(text, VAR_NORMAL_X);
  DEFINE_AS_HERE(text, VAR_CORNER_GRADIENT);
  DEFINE_AS_HERE(text, VARIABLE_COUNT);
}

static void add_numbers(Text *text, Precision precision, const double *numbers, int count) {
  for (int i = 0; i < count; i++)
    text_add(text, precision == PRECISION_SINGLE ? "%#.9gf, " : "%.17g, ", numbers[i] + 0.0);
}

static void add_shape_table(Text *text, Precision precision, const char *name, CellType type,
                            const Rule *rule) {
  const int node_count = cell_info(type)->node_count;
  text_add(text, "__constant scalar %s[POINTS][%d][4] = {", name, node_count);
  for (int q = 0; q < rule->count; q++) {
    Shapes shapes;
    cell_shapes(type, rule->points[q], &shapes);
    for (int i = 0; i < node_count; i++) {
      text_add(text, "\n    ");
      add_numbers(text, precision, &shapes.value[i], 1);
      add_numbers(text, precision, shapes.gradient[i], 3);
    }
  }
  text_add(text, "};\n");
}

/* Lower triangles, and none for node 0: a device need not have over 64 KiB for constants, and the tables of a
 * 27-node hexahedron all but fill that. */
static void add_hessian_table(Text *text, Precision precision, CellType type, const Rule *rule) {
  text_add(text, "__constant scalar HESSIAN[POINTS][NODES - 1][6] = {");
  for (int q = 0; q < rule->count; q++) {
    double hessians[MAX_CELL_NODES][3][3];
    cell_hessians(type, rule->points[q], hessians);
    for (int i = 1; i < cell_info(type)->node_count; i++) {
      text_add(text, "\n    ");
      for (int r = 0; r < 3; r++) add_numbers(text, precision, hessians[i][r], r + 1);
    }
  }
  text_add(text, "};\n");
}

static void add_tables(Text *text, Precision precision, CellType type, const Rule *rule, bool curvature) {
  text_add(
      text,
      "\n/* At each quadrature point: its weight, and each shape function with its reference gradient. */\n");
  text_add(text, "__constant scalar WEIGHT[POINTS] = {");
  add_numbers(text, precision, rule->weights, rule->count);
  text_add(text, "};\n");
  text_add(text, "__constant scalar ACROSS[2][3] = {");
  for (int r = 0; r < 2; r++) add_numbers(text, precision, cell_info(type)->across[r], 3);
  text_add(text, "};\n");
  add_shape_table(text, precision, "SHAPE", type, rule);
  if (cell_info(type)->linear == type)
    text_add(text, "#define CORNER_SHAPE SHAPE\n");
  else
    add_shape_table(text, precision, "CORNER_SHAPE", cell_info(type)->linear, rule);
  if (curvature) add_hessian_table(text, precision, type, rule);
}

static void add_coefficients(Text *text, const WeakForm *form, const FormulaCode *code) {
  text_add(text, "\n%s\n", KERNELS_TERMS_CL);
  text_add(text, "#define MATRIX_TERMS 0x%04x\n", weak_form_matrix_terms(form));
  text_add(text, "#define LOAD_TERMS 0x%x\n", weak_form_load_terms(form));
  define(text, "SYMMETRIC_GRADIENTS", weak_form_has_symmetric_gradients(form));
  define(text, "HAS_CURVATURE", weak_form_has_curvature(form));
  define(text, "NODAL_VALUES", nodal_value_count(code));
  define(text, "UNKNOWNS", code->unknown_count);
  define(text, "FIELDS", code->field_count);
  text_add(text,
           "\nstatic inline __attribute__((always_inline)) void\n"
           "coefficients(__global const scalar *constants, const real *variable, const real *field, Terms "
           "*terms) {\n"
           "%s%s}\n\n",
           weak_form_has_curvature(form) ? "  *terms = (Terms){0};\n" : "", code->statements);
}

char *element_kernel_source(const Engine *engine, const Mesh *mesh, CellType type, const WeakForm *form,
                            const FormulaCode *code) {
  Rule rule;
  cell_rule(type, RULE_SOLVE, &rule);
  Text text = {0};
  add_number_types(&text, engine->precision, engine->width);
  text_add(&text, "%s\n", KERNELS_FORMULA_CL);
  add_sizes(&text, engine, cell_info(type), &rule, code);
  define(&text, "IS_REVOLVED", mesh_is_revolved(mesh));
  text_add(&text, engine->precision == PRECISION_SINGLE ? "#define GIRTH %.9gf\n" : "#define GIRTH %.17g\n",
           2 * M_PI);
  if (is_large(type, form)) {
    define(&text, "TEAM", element_teams(engine, type, form).size);
    define(&text, "SIDE", element_teams(engine, type, form).side_by_side);
  }
  add_tables(&text, engine->precision, type, &rule, weak_form_has_curvature(form));
  add_coefficients(&text, form, code);
  text_add(&text, "%s\n%s", KERNELS_POINT_CL,
           is_large(type, form) ? KERNELS_LARGE_ELEMENT_CL : KERNELS_ELEMENT_CL);
  return text.data;
}

char *gather_kernel_source(const Engine *engine, int node_count, int matrix_size, int output_size) {
  Text text = {0};
  add_number_types(&text, engine->precision, 1);
  define(&text, "NODES", node_count);
  define(&text, "TILE", engine->tile);
  define(&text, "MATRIX_SIZE", matrix_size);
  define(&text, "OUTPUT_SIZE", output_size);
  define(&text, "GROUP", (long)engine->group);
  define(&text, "PARTS", MATRIX_PARTS);
  DEFINE_AS_HERE(&text, NODE_BITS);
  text_add(&text, "%s", KERNELS_GATHER_CL);
  return text.data;
}
