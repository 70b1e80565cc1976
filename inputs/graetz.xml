<?xml version="1.0" encoding="UTF-8"?>
<!-- The Graetz problem: laminar flow enters a cold pipe. The prisms are of second order and follow the round wall.
     The expected values are those of Graetz's series, at z/(D Pe) = 0.01, 0.05 and 0.1, and far downstream. -->
<problem version="1" title="Graetz: laminar flow through a cold pipe">
  <parameter name="h" value="0.14"/>
  <parameter name="layers" value="6"/>
  <parameter name="Pe" value="1000"/>
  <parameter name="w" value="2*(1 - 4*(x^2 + y^2))"/>
  <mesh><file path="graetz.geo" pass="h, layers"/></mesh>
  <method order="2"/>
  <material>
    <diffusivity value="1/Pe"/>
    <velocity z="w"/>
  </material>
  <boundaries>
    <inflow on="inlet" value="1"/>
    <fixed on="wall" value="0"/>
  </boundaries>
  <results>
    <average name="mean10" on="z10" weight="w"/>
    <average name="mean50" on="z50" weight="w"/>
    <average name="mean100" on="z100" weight="w"/>
    <average name="mean200" on="outlet" weight="w"/>
    <derived name="nusselt" value="Pe/4*log(mean100/mean200)/100"/>
    <integral name="volume" value="1"/>
    <expect result="mean10" value="0.75111" tolerance="5e-4"/>
    <expect result="mean50" value="0.39530" tolerance="5e-4"/>
    <expect result="mean100" value="0.18971" tolerance="5e-4"/>
    <expect result="nusselt" value="3.6568" tolerance="0.002"/>
    <expect result="volume" value="200*pi/4" tolerance="0.002"/>
  </results>
</problem>
