# make          builds build/prismfem
# make run      installs what is missing, builds and solves an example
# make test     installs what is missing, builds and runs the tests
# make lint     checks format and runs the linters; `make format` applies the format

BUILD ?= build
CFLAGS ?= -O3 -g
PYTHON ?= /usr/bin/python3

FOLDERS := common mesh integration assembly solver lab app
LIBRARIES := PETSc mpi-c libxml-2.0 jansson cairo OpenCL libxxhash

# Library headers are included as system headers: warnings are for our own code.
library_flags := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
COMPILE_FLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Werror -fopenmp -fno-math-errno -I. -I$(BUILD) -D_GNU_SOURCE \
                 -DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS $(library_flags) $(CPPFLAGS)
LINK_FLAGS := -fopenmp -Wl,--as-needed $(LDFLAGS)
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lmetis -lm

find = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

# Gmsh runs in a program of its own, made from mesh/gmsh/.
worker_sources := $(call find,mesh/gmsh,*.c)
library_sources := $(filter-out app/main.c $(worker_sources),$(call find,$(FOLDERS),*.c))
unit_sources := $(call find,tests/unit,test_*.c)
unit_support := $(filter-out $(unit_sources),$(call find,tests/unit,*.c))
unit_tests := $(patsubst %.c,$(BUILD)/%,$(unit_sources))
embedded := $(patsubst %,$(BUILD)/%.inc,$(call find,kernels lab,*.cl) $(call find,app,*.css))
programs := $(if $(wildcard app/main.c),$(BUILD)/prismfem) $(if $(worker_sources),$(BUILD)/prismfem-gmsh)
c_sources := $(call find,$(FOLDERS) tests,*.c)

.PHONY: all units test lint format clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(programs)

units: $(unit_tests)

$(BUILD)/prismfem: $(BUILD)/app/main.o $(BUILD)/libprismfem.a
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/prismfem-gmsh: $(call objects,$(worker_sources)) $(BUILD)/libprismfem.a
	$(CC) $(CFLAGS) $(LINK_FLAGS) -rdynamic $^ -lgmsh $(LDLIBS) -o $@

$(unit_tests): %: %.o $(call objects,$(unit_support)) $(BUILD)/libprismfem.a
	$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LDLIBS) -lcmocka -o $@

$(BUILD)/libprismfem.a: $(call objects,$(library_sources))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(embedded)
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# A text file as the bytes of a C string, for including between braces.
$(BUILD)/%.inc: %
	@mkdir -p $(@D)
	@{ od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@

test: all units
	PRISMFEM_BUILD=$(BUILD) $(PYTHON) -m pytest -q tests

formatted := $(c_sources) $(call find,$(FOLDERS) tests,*.h) $(call find,kernels lab,*.cl)

format:
	@clang-format -i $(formatted)

# One stamp per source, so that `make -j lint` runs in parallel and again only on what changed.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(COMPILE_FLAGS) 2>/dev/null
	@touch $@

lint: $(patsubst %.c,$(BUILD)/%.tidy,$(c_sources))
	clang-format --dry-run --Werror $(formatted)
	$(PYTHON) -m flake8 .

clean:
	rm -rf $(BUILD)

include mk/fuzz.mk

-include $(patsubst %.c,$(BUILD)/%.d,$(c_sources))
