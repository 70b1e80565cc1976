<?xml version="1.0" encoding="UTF-8"?>
<!-- A landfill leaks into a sand aquifer for 10 years. Two barrier wells catch the plume, and a supply well further on
     is screened through sand, clay and gravel. Metres, seconds and kilograms; docs/pump-and-treat.md is the guide.
     The checks are Darcy's law, the balances of water and of solute, and the bounds that those imply. -->
<problem version="1" title="Pump and treat: 30 years of a plume" length-unit="m">
  <parameter name="size" value="50"/>
  <parameter name="base" value="-0.002*x"/>
  <parameter name="day" value="86400"/>
  <parameter name="year" value="365.25*day"/>
  <parameter name="barrier_rate" value="6/day"/>
  <parameter name="supply_rate" value="60/day"/>
  <parameter name="conductivity" value="if(z - base > 3, 1e-4, if(z - base > 2, 1e-9, 1e-3))"/>
  <parameter name="porosity" value="if(between(z - base, 2, 3), 0.45, 0.3)"/>
  <parameter name="retardation" value="1.5"/>
  <parameter name="m" value="porosity*retardation"/>
  <table name="leak" path="leak.csv" interpolation="step"/>
  <mesh>
    <extrude path="site.geo" pass="size" bottom="base">
      <layer name="gravel" top="base + 2" cells="4"/>
      <layer name="clay" top="base + 3" cells="4"/>
      <layer name="sand" top="base + 6 + 0.5*sin(y/200)" cells="12"/>
    </extrude>
  </mesh>
  <equation name="h" unit="m" steady="true">
    <material><diffusivity value="conductivity"/></material>
    <point-source name="south" x="450" y="270" z="2.3" z1="5.3" rate="-barrier_rate"/>
    <point-source name="north" x="450" y="330" z="2.3" z1="5.3" rate="-barrier_rate"/>
    <point-source name="supply" x="750" y="300" z="-1.4" z1="4.5" weight="conductivity" rate="-supply_rate"/>
    <boundaries>
      <fixed on="west" value="14"/>
      <fixed on="river" value="10"/>
    </boundaries>
  </equation>
  <equation name="c">
    <material>
      <capacity value="m"/>
      <velocity from="h"/>
      <diffusivity value="porosity*3e-10"/>
      <dispersivity longitudinal="10" transverse="1" vertical="0.01"/>
    </material>
    <material region="sand:landfill"><source total="leak(t/year)/year"/></material>
    <boundaries><inflow on="west" value="0"/></boundaries>
    <method stabilization="bounded"/>
  </equation>
  <time end="30*year" step="0.1*year" scheme="euler"/>
  <results>
    <flow name="from_west" of="h" on="west"/>
    <flow name="to_river" of="h" on="river"/>
    <derived name="pumped" value="-from_west - to_river"/>
    <!-- By reciprocity the west supplies the share 1 - x/1000 of what a well at x takes. -->
    <derived name="natural" value="-from_west - 0.55*2*barrier_rate - 0.25*supply_rate"/>
    <expect result="pumped" value="2*barrier_rate + supply_rate" tolerance="1e-8"/>
    <expect result="natural" value="4/1000*(1e-3*2*600 + 1e-4*(3*600 + 100*(1 - cos(3))))" tolerance="1e-5"/>

    <average name="at_south" of="c" well="south" over="max"/>
    <average name="at_north" of="c" well="north" over="max"/>
    <average name="at_supply" of="c" well="supply" over="max"/>
    <flow name="south_mass" of="c" well="south" over="integral"/>
    <flow name="north_mass" of="c" well="north" over="integral"/>
    <flow name="supply_mass" of="c" well="supply" over="integral"/>
    <flow name="river_mass" of="c" on="river" over="integral"/>
    <integral name="left_in_ground" value="m*c"/>
    <derived name="treated" value="south_mass + north_mass"/>
    <derived name="accounted_for" value="treated + supply_mass + river_mass + left_in_ground"/>
    <expect result="accounted_for" value="100*10" tolerance="0.01"/>
    <expect result="treated" min="0" max="100*10"/>
    <!-- No well can pump the solute faster than it ever leaked. -->
    <expect result="at_south" min="0" max="100/year/barrier_rate"/>
    <expect result="at_north" min="0" max="100/year/barrier_rate"/>
    <expect result="at_supply" min="0" max="100/year/supply_rate"/>
  </results>
  <output every="5*year"/>
</problem>
