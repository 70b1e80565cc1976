# The benchmarks beside DOLFINx and MFEM. They need micromamba, gmsh and g++, and are no part of CI.
# BESIDE names another build of prismfem, to time on the problems of bench/suite.

PEERS ?= $(BUILD)/peers

.PHONY: bench
bench: all
	PRISMFEM=$(abspath $(BUILD))/prismfem $(PYTHON) bench/peers.py $(PEERS)
	PRISMFEM=$(abspath $(BUILD))/prismfem $(PYTHON) bench/suite.py $(if $(BESIDE),--beside $(BESIDE))
	PRISMFEM=$(abspath $(BUILD))/prismfem $(PYTHON) bench/scaling.py kernels 73 auto
