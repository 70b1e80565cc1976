"""Cases A and B in DOLFINx, written for speed. Prints one line of JSON.

usage: dolfinx_cube.py MESH.msh A|B "PETSC OPTIONS"
"""
import json
import resource
import sys
import time
from typing import Any, Callable

from mpi4py import MPI
from petsc4py import PETSc

import gmsh
import numpy as np
import ufl
from dolfinx import fem, io, mesh
from dolfinx.fem import petsc

WORLD = MPI.COMM_WORLD
GMSH_PRISM = 6
VELOCITY = np.array([1.0, 0.5, 0.25])


def read_prisms(path: str) -> Any:
    """Quicker than io.gmsh.read_from_msh, which also builds tags that we do not need."""
    points, prisms = np.empty((0, 3)), np.empty((0, 6), np.int64)
    if WORLD.rank == 0:
        gmsh.initialize()
        gmsh.option.setNumber("General.Terminal", 0)
        gmsh.merge(path)
        points = io.gmsh.extract_geometry(gmsh.model)
        prisms = gmsh.model.mesh.getElementsByType(GMSH_PRISM)[1].astype(np.int64).reshape(-1, 6) - 1
        gmsh.finalize()
    return mesh.create_mesh(WORLD, prisms, io.gmsh.ufl_mesh(GMSH_PRISM, 3, np.float64), points)


def six_points() -> Any:
    """The rule that prismfem uses; the default has more points."""
    points = [(x / 6, y / 6, 0.5 + side / 12**0.5) for x, y in ((1, 1), (4, 1), (1, 4)) for side in (-1, 1)]
    return ufl.dx(
        metadata={
            "quadrature_rule": "custom",
            "quadrature_points": np.array(points),
            "quadrature_weights": np.full(6, 1 / 12),
        }
    )


def compiled(form: Any) -> Any:
    return fem.form(form, jit_options={"cffi_extra_compile_args": ["-O3", "-march=native", "-ffast-math"]})


def forms(space: Any, case: str) -> tuple[Any, Any]:
    cube, u, w = space.mesh, ufl.TrialFunction(space), ufl.TestFunction(space)
    k, velocity, test = 1.0 if case == "A" else 1e-3, fem.Constant(cube, VELOCITY), w
    if case == "B":
        h, speed = (2 / cube.topology.index_map(3).size_global) ** (1 / 3), np.linalg.norm(VELOCITY)
        peclet = speed * h / (2 * k)
        tau = h / (2 * speed) * (1 / np.tanh(peclet) - 1 / peclet)
        test = w + fem.Constant(cube, tau) * ufl.dot(velocity, ufl.grad(w))
    diffusion = fem.Constant(cube, k) * ufl.dot(ufl.grad(u), ufl.grad(w))
    return (
        compiled((diffusion + ufl.dot(velocity, ufl.grad(u)) * test) * six_points()),
        compiled(fem.Constant(cube, 1.0) * test * six_points()),
    )


def seconds(work: Callable[[], Any]) -> float:
    WORLD.Barrier()
    start = time.perf_counter()
    work()
    WORLD.Barrier()
    return time.perf_counter() - start


def main(path: str, case: str, options: str) -> None:
    space = fem.functionspace(read_prisms(path), ("Lagrange", 1))
    # DOLFINx cannot query the facets of prisms, so the walls are found by their coordinates.
    walls = fem.dirichletbc(
        0.0, fem.locate_dofs_geometrical(space, lambda x: abs(x - 0.5).max(axis=0) > 0.5 - 1e-9), space
    )
    bilinear, linear = forms(space, case)
    matrix, load, u = petsc.create_matrix(bilinear), petsc.create_vector(space), fem.Function(space)

    def assemble() -> None:
        matrix.zeroEntries()
        petsc.assemble_matrix(matrix, bilinear, bcs=[walls])
        matrix.assemble()
        with load.localForm() as local:
            local.set(0.0)
        petsc.assemble_vector(load, linear)
        load.ghostUpdate(PETSc.InsertMode.ADD, PETSc.ScatterMode.REVERSE)
        petsc.set_bc(load, [walls])

    report = {"first": seconds(assemble), "again": seconds(assemble)}
    PETSc.Options().insertString(f"-ksp_rtol 1e-8 -ksp_norm_type unpreconditioned {options}")
    solver = PETSc.KSP().create(WORLD)
    solver.setOperators(matrix)
    solver.setFromOptions()
    report["solve"] = seconds(lambda: solver.solve(load, u.x.petsc_vec))
    u.x.scatter_forward()
    report.update(
        iterations=solver.getIterationNumber(),
        max=u.x.petsc_vec.max()[1],
        integral=WORLD.allreduce(fem.assemble_scalar(compiled(u * six_points()))),
        mib=WORLD.allreduce(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss) / 1024,
    )
    if WORLD.rank == 0:
        print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
