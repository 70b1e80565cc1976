# make            builds build/prismfem, and installs nothing
# make run        installs missing packages, builds, and solves an example
# make test       installs missing packages, builds, and runs the tests
# make install    copies the program under PREFIX
# docs/install.md has the other targets and the variables.

BUILD ?= build
CFLAGS ?= -O3 -g
WERROR ?=
JOBS ?= $(shell nproc)
EXAMPLE ?= inputs/heat-sink.xml

FOLDERS := common device algebra mesh physics integration assembly solver lab app

.PHONY: all run schema clean
.SECONDARY:
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

programs := $(BUILD)/prismfem $(BUILD)/prismfem-gmsh

all: $(programs)

include mk/libraries.mk

COMPILE_FLAGS := -std=gnu11 -Wall -Wextra -Wshadow $(WERROR) -fopenmp -fno-math-errno -ffp-contract=off \
                 -I. -I$(BUILD) -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS $(library_cflags) $(CPPFLAGS)
LINK_FLAGS := -fopenmp -Wl,--as-needed $(library_ldflags) $(LDFLAGS)

find = $(sort $(shell find $(1) -name '$(2)'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
say = @printf '  %-5s %s\n' $(1) $(2)

# For work that follows an installation: a new make asks pkg-config again. It uses every core unless given -j.
in_parallel = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

# Gmsh runs in a program of its own, made from mesh/gmsh/.
worker_sources := $(call find,mesh/gmsh,*.c)
library_sources := $(filter-out app/main.c $(worker_sources),$(call find,$(FOLDERS),*.c))
c_sources := $(call find,$(FOLDERS) course packaging tests,*.c)
texts := $(call find,kernels lab,*.cl) $(call find,app,*.css) $(call find,inputs/study,*.xml)
embedded := $(texts:%=$(BUILD)/%.inc) $(texts:%=$(BUILD)/%.h)

run:
	@$(call provide,build run)
	@$(MAKE) $(in_parallel) all
	$(BUILD)/prismfem solve $(EXAMPLE)

$(BUILD)/prismfem: $(BUILD)/app/main.o $(BUILD)/libprismfem.a
	$(call say,LINK,$@)
	@$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/prismfem-gmsh: $(call objects,$(worker_sources)) $(BUILD)/libprismfem.a
	$(call say,LINK,$@)
	@$(CC) $(CFLAGS) $(LINK_FLAGS) -rdynamic $^ -lgmsh $(LDLIBS) -o $@

# The schema is kept in the tree, so that an editor finds it without a build. A test fails when it is out of date.
schema: $(BUILD)/prismfem.xsd
	cp $< docs/prismfem.xsd

$(BUILD)/prismfem.xsd: $(BUILD)/packaging/write_schema
	@$< >$@

$(BUILD)/packaging/write_schema: %: %.o $(BUILD)/libprismfem.a
	$(call say,LINK,$@)
	@$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/libprismfem.a: $(call objects,$(library_sources))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/libraries-found $(embedded)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# A text file as the bytes of a C string, for including between braces.
$(BUILD)/%.inc: %
	@mkdir -p $(@D)
	@{ od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@

# The same as a whole declaration, named after the file: lab/matmul/1-naive.cl becomes LAB_MATMUL_1_NAIVE_CL.
$(BUILD)/%.h: $(BUILD)/%.inc
	@{ echo "static const char $$(printf %s $* | tr 'a-z/.-' 'A-Z___')[] = {"; cat $<; echo '};'; } >$@

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized $(BUILD)-fuzz

include mk/test.mk mk/course.mk mk/lint.mk mk/fuzz.mk mk/bench.mk mk/install.mk
include mk/figures.mk
include mk/gallery.mk

-include $(patsubst %.c,$(BUILD)/%.d,$(c_sources))
