"""Seeded properties: the answer depends neither on units, nor on the frame, the numbering or the ranks."""
import numpy
import pytest
from pytest import approx

from lattice import Lattice

# Each is: the cells, their degree, <method>, <time> in units of T, and whether the coefficients use u.
VARIANTS = {
    "steady": ("all four", "linear", "", "", False),
    "nonlinear": ("prisms", "linear", "", "", True),
    "order 2": ("tetrahedra", "quadratic", "", 'end="0.3*T" step="0.1*T" scheme="crank-nicolson"', False),
    "storage": ("hexahedra", "linear", "", 'end="0.3*T" step="0.1*T"', True),
    "adaptive": ("prisms", "linear", "", 'end="0.3*T" tolerance="1e-2"', False),
    "bounded": ("prisms", "linear", 'stabilization="bounded"', 'end="0.3*T" step="0.1*T"', False),
}
EACH_VARIANT = [pytest.param(name, marks=[] if name == "nonlinear" else pytest.mark.slow)
                for name in VARIANTS]


def solve(prismfem, variant, *options, units=(1, 1, 1), axes=numpy.eye(3), origin=(0, 0, 0), random=None,
          ranks=1):
    """One problem with every kind of term, on a cube of side L with the rows of `axes` for edges."""
    kind, degree, method, time, nonlinear = VARIANTS[variant]
    lattice = Lattice(kind, 4 if degree == "linear" else 2, degree, warp=0.3)
    lattice.points = units[0] * (lattice.points @ axes + origin)
    if random:
        lattice.shuffle(random)
    prismfem.write("cube.msh", lattice.msh())

    def point(*local, suffix=""):
        return " ".join(f'{d}{suffix}="L*{float(x)!r}"' for d, x in zip("xyz", local @ axes + origin))

    def along(axis):
        return " + ".join(f"{float(a)!r}*({d}/L - {float(o)!r})" for a, d, o in zip(axis, "xyz", origin))

    names = {**dict(zip("LTU", map(repr, units))), **dict(zip("abc", map(along, axes))),
             "w": "u/U" if nonlinear else "0.5"}
    velocity = " ".join(f'{d}="2*L/T*(1 + b)*{float(v)!r}"' for d, v in zip("xyz", axes[0]))
    return prismfem.solve("".join(f'<parameter name="{k}" value="{v}"/>' for k, v in names.items()) + f'''
      <mesh><file path="cube.msh"/></mesh><method {method}/>{f"<time {time}/>" if time else ""}
      <material><capacity value="2"/><storage value="2*u*(1 + 0.2*w^2)"/><velocity {velocity}/>
        <diffusivity value="0.1*L^2/T*(1 + c + w^2)"/><dispersivity longitudinal="0.1*L" transverse="0.02*L"/>
        <reaction value="0.5/T"/><source value="U/T*b"/></material>
      <boundaries><fixed where="a &lt; 1e-3" value="U*(1 + c)"/>
        <transfer where="b &lt; 1e-3" coefficient="L/T*(1 + w^2)" ambient="0.2*U"/>
        <flux where="c > 0.999" total="0.3*U*L^3/T" weight="a*b"/></boundaries>
      <point-source {point(0.6, 0.3, 0.4)} {point(0.7, 0.8, 0.45, suffix="1")} rate="0.2*U*L^3/T"/>
      <initial value="U*a"/>
      <results><probe name="probe" {point(0.7, 0.4, 0.6)} value="u/U"/><average name="mean" value="u/U"/>
        <flow name="flow" where="a &lt; 1e-3"/><derived name="entering" value="-flow*T/U/L^3"/></results>''',
                          *options, ranks=ranks)


def assert_same(summary, plain, tolerance):
    for name in "probe", "mean", "entering":
        assert summary["results"][name] == approx(plain["results"][name], rel=tolerance)
    assert len(summary["warnings"]) == len(plain["warnings"])


@pytest.mark.parametrize("precision, tolerance", [("double", 1e-6), ("single", 1e-4)])
@pytest.mark.parametrize("variant", EACH_VARIANT)
def test_units(prismfem, variant, precision, tolerance):
    random = numpy.random.default_rng(list(f"{variant} {precision}".encode()))
    plain = solve(prismfem, variant)
    for powers in random.uniform(-12, 12, 3), random.choice([-12, 12], 3):
        place = random.choice(["host", "device"])
        scaled = solve(prismfem, variant, "--precision", precision, "--assembly", place,
                       units=[10 ** float(power) for power in powers])
        assert_same(scaled, plain, tolerance)
        assert scaled["solver"]["method"] == plain["solver"]["method"]


@pytest.mark.parametrize("variant", EACH_VARIANT)
def test_frame_numbering_and_ranks(prismfem, variant):
    random = numpy.random.default_rng(list(variant.encode()))
    axes = numpy.linalg.qr(random.normal(size=(3, 3)))[0]
    moved = solve(prismfem, variant, axes=axes * numpy.linalg.det(axes), origin=random.uniform(-1e5, 1e5, 3),
                  random=random, ranks=int(random.integers(2, 4)))
    assert_same(moved, solve(prismfem, variant), 1e-6)


def test_single_precision_reads_map_coordinates_and_unix_time(prismfem):
    """The integral of sin(y + t) over a square of side pi/2 is 2."""
    summary = prismfem.solve('''<mesh><box y0="5e6" y1="5e6 + pi/2" ny="12"/></mesh>
      <material><diffusivity value="1"/><source value="sin(y - 5e6 + (t - 1.7e9))"/></material>
      <time start="1.7e9" end="1.7e9 + pi/2" step="0.05" scheme="crank-nicolson"/>
      <results><integral name="heat"/></results>''', "--precision", "single")
    assert summary["results"]["heat"] == approx(2, rel=2e-4)
