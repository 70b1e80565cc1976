# make figures   draws the course's figures again, from runs of the program. FIGURES may name some of them.

.PHONY: figures
figures: all
	$(PYTHON) docs/tutorial/figures/draw.py $(BUILD)/prismfem $(FIGURES)
