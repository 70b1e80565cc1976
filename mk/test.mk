# make test       the whole suite; TESTS narrows it, as in TESTS="-k lab"
# make sanitize   the suite, less its slow tests and most cases, under AddressSanitizer, LeakSanitizer and UBSan

unit_sources := $(call find,tests/unit,test_*.c)
unit_support := $(filter-out $(unit_sources),$(call find,tests/unit,*.c))
unit_tests := $(patsubst %.c,$(BUILD)/%,$(unit_sources))

SANITIZED_CFLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: units test sanitize

shims := $(patsubst %,$(BUILD)/tests/%.so,failing_opencl other_drivers starved_library)

units: $(unit_tests) $(shims) $(BUILD)/prismfem.xsd

$(BUILD)/tests/%.so: tests/shims/%.c
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) -fno-openmp -shared -fPIC $< -o $@

$(unit_tests): %: %.o $(call objects,$(unit_support)) $(BUILD)/libprismfem.a
	$(call say,LINK,$@)
	@$(CC) $(CFLAGS) $(LINK_FLAGS) $^ $(LDLIBS) -lcmocka -o $@

test:
	@$(call provide,build run test)
	@$(MAKE) $(in_parallel) all units
	@PATH="$(test_path)$$PATH" PRISMFEM_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n $(JOBS) $(TESTS)

sanitize:
	@$(MAKE) test BUILD=$(BUILD)-sanitized CFLAGS="$(SANITIZED_CFLAGS)" \
	  LDFLAGS="$(LDFLAGS) tests/shims/keep_libraries.c" PYTEST_ADDOPTS="-m 'not slow'"
