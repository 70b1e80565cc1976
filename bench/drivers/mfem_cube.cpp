// Cases A and B in MFEM, written for speed. Prints one line of JSON.
//
// usage: mfem_cube MESH.msh A|B amg|ilu      (the mesh must be MSH 2.2)
#include <mfem.hpp>

#include <memory>
#include <sys/resource.h>

using namespace mfem;

static double reduced(double value, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  return value;
}

template <typename Work> static double seconds(Work work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  return reduced(MPI_Wtime() - start, MPI_MAX);
}

// Equal runs of cells partition the cube well, and save the time that METIS would take.
static ParMesh read_shared(const char *path) {
  Mesh whole(path, 0, 0);
  Array<int> ranks(whole.GetNE());
  for (int cell = 0; cell < ranks.Size(); cell++)
    ranks[cell] = int(int64_t(cell) * Mpi::WorldSize() / ranks.Size());
  return ParMesh(MPI_COMM_WORLD, whole, ranks.GetData());
}

// The rule that prismfem uses; the default has more points.
template <typename Integrator> static Integrator *with_six_points(Integrator *integrator) {
  integrator->SetIntRule(&IntRules.Get(Geometry::PRISM, 2));
  return integrator;
}

static std::unique_ptr<Solver> preconditioner(const std::string &name) {
  if (name == "amg") {
    auto multigrid = std::make_unique<HypreBoomerAMG>();
    multigrid->SetPrintLevel(0);
    return multigrid;
  }
  auto ilu = std::make_unique<HypreILU>();
  ilu->SetLevelOfFill(0);
  ilu->SetLocalReordering(0);
  return ilu;
}

// On right prisms, SUPG with a constant tau is the diffusion tau v v^T and the load tau v . grad w.
struct Coefficients {
  Vector velocity{{1.0, 0.5, 0.25}}, streamline{velocity};
  DenseMatrix diffusivity;

  Coefficients(bool supg, double h) {
    const double k = supg ? 1e-3 : 1, speed = velocity.Norml2(), peclet = speed * h / (2 * k);
    const double tau = supg ? h / (2 * speed) * (1 / tanh(peclet) - 1 / peclet) : 0;
    streamline *= tau;
    diffusivity.Diag(k, 3);
    AddMult_a_VVt(tau, velocity, diffusivity);
  }
};

int main(int count, char **arguments) {
  if (count != 4) return 2;
  Mpi::Init();
  Hypre::Init();
  const bool supg = arguments[2][0] == 'B';
  ParMesh cube = read_shared(arguments[1]);
  H1_FECollection linear(1, 3);
  ParFiniteElementSpace space(&cube, &linear);
  Array<int> walls;
  space.GetBoundaryTrueDofs(walls);

  const Coefficients given(supg, cbrt(2.0 / double(cube.GetGlobalNE())));
  ConstantCoefficient one(1);
  VectorConstantCoefficient velocity(given.velocity), streamline(given.streamline);
  MatrixConstantCoefficient diffusivity(given.diffusivity);
  ParBilinearForm form(&space);
  form.AddDomainIntegrator(
      with_six_points(supg ? new DiffusionIntegrator(diffusivity) : new DiffusionIntegrator(one)));
  form.AddDomainIntegrator(with_six_points(new ConvectionIntegrator(velocity)));
  form.UsePrecomputedSparsity();
  form.AllocateMatrix();
  ParLinearForm source(&space);
  source.AddDomainIntegrator(with_six_points(new DomainLFIntegrator(one)));
  if (supg) source.AddDomainIntegrator(with_six_points(new DomainLFGradIntegrator(streamline)));

  std::unique_ptr<HypreParMatrix> matrix;
  Vector load(space.GetTrueVSize()), u(load.Size());
  const auto assemble = [&] {
    matrix.reset();
    form.SpMat() = 0.0;
    form.Assemble(0);
    form.Finalize(0);
    matrix.reset(form.ParallelAssemble());
    matrix->EliminateBC(walls, Operator::DIAG_ONE);
    source.Assemble();
    source.ParallelAssemble(load);
    load.SetSubVector(walls, 0.0);
  };
  const double first = seconds(assemble), again = seconds(assemble);

  const std::unique_ptr<Solver> approximate = preconditioner(arguments[3]);
  FGMRESSolver solver(MPI_COMM_WORLD); // judges the true residual, as the others do
  solver.SetKDim(30);
  solver.SetRelTol(1e-8);
  solver.SetMaxIter(600);
  solver.SetPreconditioner(*approximate);
  u = 0.0;
  const double solve = seconds([&] {
    solver.SetOperator(*matrix);
    solver.Mult(load, u);
  });

  // Inside the cube the load holds the integrals of the shape functions: its SUPG part cancels.
  const double integral = reduced(load * u, MPI_SUM), peak = reduced(u.Max(), MPI_MAX);
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const double mib = reduced(double(usage.ru_maxrss) / 1024, MPI_SUM);
  if (Mpi::Root())
    printf("{\"first\": %g, \"again\": %g, \"solve\": %g, \"iterations\": %d, \"integral\": %.15g, \"max\": "
           "%.15g, \"mib\": %g}\n",
           first, again, solve, solver.GetNumIterations(), integral, peak, mib);
  return 0;
}
