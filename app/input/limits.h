/* How large an input may be. Each limit is far above real use; docs/problem-file.md lists them. */
#pragma once

enum {
  MAX_PROBLEM_BYTES = 16 << 20,
  MAX_TABLE_BYTES = 256 << 20,
  MAX_TABLE_ROWS = 4000000, /* so that a place in a table is exact in single precision */
  MAX_SCATTERED_POINTS = 1000000,
  MAX_RASTER_CELLS = 50000000,
  MAX_HEADER_LINE = 1000, /* of a table, where its columns are picked by name */
  MAX_XML_ELEMENTS = 100000,
  MAX_XML_DEPTH = 16,
  MAX_FORMULA_DEPTH = 1000,  /* of brackets and of parameters within parameters, together */
  MAX_FORMULA_NODES = 20000, /* in one formula, with its parameters and derivatives written out */
  MAX_POOL_NODES = 1000000,  /* in all the formulas of a file */
  MAX_PROBLEM_FILES = 64,    /* reached through <field problem> */
  MAX_EQUATIONS = 64,
  MAX_CONTACTS = 10000,
  MAX_FED_BACK = 100, /* results that formulas of the equations use */
  MAX_CELLS = 1000000000,
  MAX_LAYER_CELLS = 1000000,
  MAX_TIME_STEPS = 10000000,
  MAX_OUTPUT_TIMES = 100000,
  MAX_LINE_POINTS = 1000000,
};
