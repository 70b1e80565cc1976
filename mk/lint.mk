# make lint     checks the format, and runs clang-tidy, flake8 and mypy
# make format   applies the format

formatted := $(c_sources) $(call find,$(FOLDERS) tests,*.h) $(call find,kernels lab,*.cl) \
             $(call find,bench,*.cpp)
typed_python = $(shell find . -name '*.py' -not -path './tests/*' -not -path './build*' -not -path './.*')

.PHONY: lint lint-format lint-c lint-python format

lint:
	@$(call provide,build test lint)
	@$(MAKE) $(in_parallel) --keep-going --output-sync lint-format lint-python lint-c

lint-format:
	@clang-format --dry-run --Werror $(formatted)

lint-c: $(patsubst %.c,$(BUILD)/%.tidy,$(c_sources))

# One stamp per source, so that only what has changed is checked again.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(COMPILE_FLAGS) -fno-caret-diagnostics
	@touch $@

lint-python:
	@$(PYTHON) -m flake8 .
	@$(if $(typed_python),$(PYTHON) -m mypy --strict --no-error-summary $(typed_python))

format:
	@clang-format -i $(formatted)
