# make gallery   solves every example, and draws docs/gallery/ and docs/report.png from the reports. It needs Chromium.

examples := $(filter-out inputs/tutorial/%,$(wildcard inputs/*.xml inputs/*/*.xml))
example_reports := $(examples:inputs/%.xml=$(BUILD)/gallery/%/report.html)

.PHONY: gallery
gallery: $(example_reports)
	$(PYTHON) tests/gallery.py $(BUILD)/gallery docs

$(BUILD)/gallery/%/report.html: inputs/%.xml $(programs)
	$(call say,SOLVE,$<)
	@$(BUILD)/prismfem solve $< --quiet --out $(@D)
