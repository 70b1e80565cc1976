# make fuzz   runs each of our parsers under libFuzzer and the sanitizers for FUZZ_SECONDS
# What a run learns, and any input that fails, stays in build-fuzz/NAME.

FUZZ_SECONDS ?= 20
FUZZ_CFLAGS := -O1 -g -fno-openmp -Wno-source-uses-openmp -fsanitize=fuzzer-no-link,address,undefined \
               -fno-sanitize-recover=all

fuzz_names := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
fuzz_sources := $(filter-out common/communicator_launch.c,$(filter app/input/% common/% mesh/%,$(library_sources)))
seeds_of = $(abspath $(if $(filter msh,$(1)),tests/data/meshes,tests/fuzz/seeds/$(1)))

.PHONY: fuzz

fuzz:
	@$(call provide,build fuzz)
	@$(MAKE) $(in_parallel) --output-sync BUILD=$(BUILD)-fuzz CC=clang CFLAGS="$(FUZZ_CFLAGS)" $(fuzz_names:%=fuzz-%)

$(BUILD)/libparsers.a: $(call objects,$(fuzz_sources))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/libparsers.a
	$(call say,LINK,$@)
	@$(CC) $(LINK_FLAGS) $(CFLAGS) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

# The seeds also lie in the working folder, where a problem file finds its tables.
fuzz-%: $(BUILD)/fuzz_%
	$(call say,FUZZ,$*)
	@mkdir -p $(BUILD)/$*/corpus
	@cp tests/fuzz/seeds/*/* $(BUILD)/$*
	@cd $(BUILD)/$* && ../fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
	  -print_final_stats=1 corpus $(call seeds_of,$*)
