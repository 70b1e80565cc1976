<?xml version="1.0" encoding="UTF-8"?>
<!-- Developed laminar flow in the plate's ducts: the speed along them for a pressure gradient of 1 Pa/m. The check is
     the series for a rectangle of 8 by 2 mm, which first-order cells approach from below. -->
<problem version="1" title="Cooled plate: flow in the ducts">
  <parameter name="size" value="1"/>
  <parameter name="viscosity" value="1e-3"/>
  <parameter name="series" value="2*0.008*0.002^3/(12*viscosity)*(1 - 0.630*2/8)"/>
  <mesh>
    <extrude path="section.geo" scale="0.001" pass="size">
      <layer name="entry" top="0.015" cells="3"/>
      <layer name="first" top="0.030" cells="6"/>
      <layer name="gap" top="0.050" cells="6"/>
      <layer name="second" top="0.065" cells="6"/>
      <layer name="exit" top="0.080" cells="4"/>
    </extrude>
  </mesh>
  <material>
    <diffusivity value="viscosity"/>
    <source value="1"/>
  </material>
  <boundaries><fixed region="metal, row" value="0"/></boundaries>
  <results>
    <integral name="discharge" on="zmax"/>
    <expect result="discharge" min="(1 - 0.06*size^2)*series" max="series"/>
  </results>
</problem>
