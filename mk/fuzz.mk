# make fuzz   runs each of our parsers under libFuzzer and the sanitizers for FUZZ_SECONDS. It needs clang.
# What a run learns, and any input that fails, stays in build-fuzz/NAME.

FUZZ_SECONDS ?= 20
fuzz_names := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
fuzz_sources := $(call find,app/input common/formula,*.c) $(patsubst %,common/%.c,file log memory problem status table text)

.PHONY: fuzz

fuzz:
	$(MAKE) BUILD=build-fuzz CC=clang CFLAGS="-O1 -g -fno-openmp -fsanitize=fuzzer-no-link,address,undefined \
	  -fno-sanitize-recover=all" $(addprefix fuzz-,$(fuzz_names))

$(BUILD)/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(call objects,$(fuzz_sources))
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(shell pkg-config --libs libxml-2.0) -lm -o $@

fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/$*/corpus
	@cp tests/fuzz/seeds/*/* $(BUILD)/$*
	cd $(BUILD)/$* && ../fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
	  -print_final_stats=1 corpus $(CURDIR)/tests/fuzz/seeds/$*
