# Finding the libraries: the system's, or those under LIBRARY_PREFIX, such as a conda environment.

ifdef LIBRARY_PREFIX
MPI_MODULE ?= ompi-c
PYTHON ?= $(LIBRARY_PREFIX)/bin/python3
pkg_config := PKG_CONFIG_PATH=$(LIBRARY_PREFIX)/lib/pkgconfig:$(LIBRARY_PREFIX)/share/pkgconfig pkg-config
prefix_cflags := -I$(LIBRARY_PREFIX)/include
library_ldflags := -L$(LIBRARY_PREFIX)/lib -Wl,-rpath,$(LIBRARY_PREFIX)/lib
prefix_libs := $(if $(wildcard $(LIBRARY_PREFIX)/include/iconv.h),-liconv)
test_path := $(LIBRARY_PREFIX)/bin:
dependencies = true
else
MPI_MODULE ?= mpi-c
# Debian's modules belong to Debian's Python, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
pkg_config := pkg-config
dependencies = packaging/dependencies
endif

MODULES := PETSc $(MPI_MODULE) glib-2.0 libxml-2.0 icu-i18n jansson cairo OpenCL libxxhash zlib qhull_r
HEADERS := gmshc.h metis.h

# Library headers are included as system headers: warnings are for our own code.
library_cflags := $(patsubst -I%,-isystem %,$(prefix_cflags) $(shell $(pkg_config) --cflags $(MODULES) 2>/dev/null))
LDLIBS := $(shell $(pkg_config) --libs $(MODULES) 2>/dev/null) $(prefix_libs) -lmetis -lm

# Installs what the given groups of packaging/packages.txt lack.
provide = $(dependencies) install $(1)

$(BUILD)/libraries-found:
	@missing=$$( \
	  for tool in $(firstword $(CC)) pkg-config; do command -v $$tool >/dev/null || echo $$tool; done; \
	  for module in $(MODULES); do $(pkg_config) --exists $$module 2>/dev/null || echo $$module; done; \
	  for header in $(HEADERS); do \
	    $(CC) $(prefix_cflags) $(CPPFLAGS) -E -include $$header -x c /dev/null >/dev/null 2>&1 || echo $$header; \
	  done); \
	if [ -n "$$missing" ]; then \
	  { echo "Cannot build prismfem without:" $$missing; $(dependencies) list build run; } >&2; exit 1; \
	fi
	@# This header refuses the wrong kind of PETSc.
	@$(CC) $(library_cflags) $(CPPFLAGS) -I. -E -include algebra/petsc_check.h -x c /dev/null >/dev/null
	@mkdir -p $(@D)
	@touch $@
