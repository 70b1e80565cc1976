# The benchmarks beside DOLFINx and MFEM. They need micromamba, gmsh and g++, and are no part of CI.

PEERS ?= $(BUILD)/peers

.PHONY: bench
bench: all
	PRISMFEM=$(abspath $(BUILD))/prismfem $(PYTHON) bench/peers.py $(PEERS)
