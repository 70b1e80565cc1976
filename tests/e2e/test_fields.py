"""Fields from files and from other problems, dispersion, point sources, wells and computed flow."""
import math

import pytest
from pytest import approx

HEAT = '''<problem><parameter name="n" value="3"/><mesh><box nx="n" ny="n" nz="n"/></mesh>
  <material><diffusivity value="2"/></material><boundaries><fixed on="*" value="1 + x + 2*y + 3*z"/>
    </boundaries>
  <results><integral name="total"/></results><output><msh/></output></problem>'''


def reader(fields, cells, results):
    return f'''{fields}<mesh><box nx="{cells}" ny="{cells}" nz="{cells}"/></mesh>
      <material><diffusivity value="2"/></material><boundaries><fixed on="*" value="h"/></boundaries>
      <results><error name="error" exact="1 + x + 2*y + 3*z" norm="max"/>
        <integral name="slope" value="dy(h)"/>
        <average name="flux" value="q_z"/>
          <probe name="at" x="0.3" y="0.6" z="0.1" value="h + q_x"/>{results}</results>'''


SOLVED = '<field name="h" problem="heat.xml"/><field name="q" problem="heat.xml" view="flux"/>'
READ = {"error": 0, "slope": 2, "flux": -6, "at": 0.8}


@pytest.mark.parametrize("cells, ranks", [(3, 1), (3, 2), (4, 1), (4, 3)])
def test_fields_of_a_problem(prismfem, cells, ranks):
    prismfem.write("heat.xml", HEAT)
    summary = prismfem.solve(reader(SOLVED, cells, '<derived name="total" value="h_total + q_total"/>'),
                             ranks=ranks)
    assert summary["results"] == approx({**READ, "total": 8}, abs=1e-9)


@pytest.mark.parametrize("cells, ranks", [(3, 1), (3, 3), (4, 2)])
def test_node_and_element_data_come_back_from_a_file(prismfem, cells, ranks):
    prismfem.run("solve", prismfem.write("heat.xml", HEAT))
    fields = '''<field name="h" path="heat.out/solution.msh"/>
      <field name="q" path="heat.out/solution.msh" view="flux"/>'''
    assert prismfem.solve(reader(fields, cells, ""), ranks=ranks)["results"] == approx(READ, abs=1e-9)


def test_a_problem_is_solved_once_however_it_is_reached(prismfem):
    prismfem.write("heat.xml", HEAT)
    prismfem.write("middle.xml", f"<problem>{reader(SOLVED, 3, '')}</problem>")
    fields = '<field name="h" problem="middle.xml"/><field name="q" problem="heat.xml" view="flux"/>'
    log = prismfem.run("solve", "--no-files", prismfem.problem(reader(fields, 3, ""))).stderr
    assert log.count("heat.xml") == log.count("middle.xml") == 1


def test_dispersion_spreads_a_cloud_along_and_across_the_flow(prismfem):
    """The variance in each direction grows by 2 D t."""
    moments = {"along": "(0.6*x + 0.8*y - 0.5*t)^2", "across": "(0.8*x - 0.6*y)^2", "up": "z^2"}
    results = "".join(f'<average name="{name}_{over}" value="{value}" weight="u" over="{over}"/>'
                      for name, value in moments.items() for over in ("min", "max"))
    found = prismfem.solve(f'''<mesh>
      <box x0="-4" x1="4" y0="-4" y1="4" z0="-4" z1="4" nx="12" ny="12" nz="12"/></mesh>
      <method stabilization="none"/><initial value="exp(-x^2 - y^2 - z^2)"/>
      <time end="0.2" step="0.1" scheme="crank-nicolson"/>
      <material><capacity value="0.3"/><velocity x="0.3" y="0.4"/>
        <dispersivity longitudinal="1" transverse="0.4" vertical="0.1"/></material>
      <results>{results}</results>''')["results"]
    growth = [found[f"{name}_max"] - found[f"{name}_min"] for name in moments]
    assert growth == approx([2 * 0.5 * 0.2 * length for length in (1, 0.4, 0.1)], rel=0.02)


def test_sources_act_where_they_are_and_as_they_are_weighted(prismfem):
    """Between two fixed ends, the share x of a source at x leaves by the far one."""
    summary = prismfem.solve_on_all_ranks('''<mesh><box nx="5" ny="3" nz="2"/></mesh>
      <material><diffusivity value="2"/></material><boundaries><fixed on="xmin, xmax" value="0"/></boundaries>
      <point-source x="0.37" y="0.5" z="0.21" rate="1"/>
      <point-source x="0" y="0.1" x1="1" y1="0.9" z1="1" weight="x" rate="30"/>
      <results><flow name="near" on="xmin"/><flow name="far" on="xmax"/></results>''')
    assert summary["results"] == approx({"near": 10.63, "far": 20.37}, rel=1e-9)


def site(body):
    return f'''<mesh><box x0="6e5" x1="6e5 + 800" y1="400" z1="3" nx="12" ny="6" nz="6"/></mesh>
      <parameter name="k" value="if(z > 2, 1e-4, if(z > 1, 1e-9, 1e-3))*(1.5 + sin(x/70)*cos(y/50))"/>
      {body}'''


def wells(element, value=""):
    return f'''<{element} name="in" x="6e5 + 210" y="170" z="0.6" z1="2.4" weight="k" rate="4e-4" {value}/>
      <{element} name="out" x="6e5 + 530" y="0" z="2.5" rate="-1e-4"/>'''


def transport(prismfem, injected, entering, rest="", wells_too=True):
    prismfem.write("head.xml", "<problem>" + site(wells("point-source") + '''
      <material><diffusivity value="k"/></material>
      <boundaries><fixed on="xmin" value="762"/><fixed on="xmax" value="758"/></boundaries>
      <results><flow name="west" on="xmin"/><flow name="east" on="xmax"/></results>''') + "</problem>")
    well_results = '''<flow name="pumped" well="out"/><flow name="fed" well="in"/>
      <average name="sample" well="out"/>'''
    return site(f'''<field name="q" problem="head.xml" view="flux"/>{rest}
      {wells("well", f'value="{injected}"') if wells_too else ""}
      <material><capacity value="0.3"/><velocity x="q_x/0.3" y="q_y/0.3" z="q_z/0.3"/>
        <diffusivity value="1e-9"/>
        <dispersivity longitudinal="50" transverse="10" vertical="0.1"/></material>
      <boundaries><inflow on="xmin" value="{entering}"/></boundaries>
      <results><flow name="west" on="xmin"/><flow name="east" on="xmax"/>
        <flow name="walls" on="ymin, ymax, zmin, zmax"/>
        <derived name="head_west" value="q_west"/><derived name="head_east" value="q_east"/>
        {well_results if wells_too else ""}</results>''')


def unconserved(summary):
    return next(line["rate"] for line in summary["budget"] if line["kind"] == "unconserved")


@pytest.mark.parametrize("ranks, time", [(1, ""), (3, '<initial value="1"/><time end="1e9" step="1e8"/>')])
def test_one_stays_one_in_a_computed_flow_and_flows_are_those_of_the_water(prismfem, ranks, time):
    summary = prismfem.solve(transport(prismfem, 1, 1, time), ranks=ranks)
    found = summary["results"]
    assert summary["solution"] == approx({"min": 1, "max": 1}, abs=1e-7)
    assert [found[name] for name in ("west", "east", "pumped", "fed", "walls")] == approx(
        [found["head_west"], found["head_east"], 1e-4, -4e-4, 0], abs=1e-9)


def test_a_tracer_from_a_well_is_all_accounted_for(prismfem):
    summary = prismfem.solve_on_all_ranks(transport(prismfem, 5, 0))
    found = summary["results"]
    assert [found["west"], found["walls"], found["fed"]] == approx([0, 0, -5 * 4e-4], abs=1e-9)
    assert found["pumped"] == approx(1e-4 * found["sample"], rel=1e-5)
    assert found["east"] + found["pumped"] == approx(5 * 4e-4, rel=1e-5)
    assert summary["balance"]["relative"] < 1e-6


def test_wells_that_are_left_out_show_as_unconserved(prismfem):
    summary = prismfem.solve(transport(prismfem, 1, 1, wells_too=False))
    assert unconserved(summary) == approx(4e-4 - 1e-4, rel=1e-4)
    assert summary["balance"]["relative"] > 0.01


def test_a_well_flushes_a_tank(prismfem):
    summary = prismfem.solve('''<mesh><box/></mesh><time end="2" step="0.005"/>
      <material><capacity value="2"/><diffusivity value="1e4"/></material>
      <well name="in" x="0.2" y="0.2" z="0.2" rate="if(t &lt; 1, 3, 0)" value="5"/>
      <results><average name="mean"/><flow name="fed" well="in" over="integral"/></results>''')
    assert summary["results"] == approx({"mean": 5 * (1 - math.exp(-1.5)), "fed": -15}, rel=1e-3)
