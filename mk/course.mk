# make cube   builds build/cube from course/cube.c: the whole pipeline in one file, without prismfem

.PHONY: cube

cube: $(BUILD)/cube

# The tests run it.
units: $(BUILD)/cube

$(BUILD)/cube: $(BUILD)/course/cube.o
	$(call say,LINK,$@)
	@$(CC) $(CFLAGS) $(LINK_FLAGS) $^ -lgmsh $(LDLIBS) -o $@
