<?xml version="1.0" encoding="UTF-8"?>
<!-- Heat crosses a quarter of a pipe, of radii 1 and 2, that is half steel and half plastic along its length.
     In both, u = log(2/r) / log(2), so a length L of conductivity k passes (pi/2) k L / log(2). -->
<problem version="1" title="Lesson 2: a pipe wall">
  <parameter name="h" value="0.2"/>
  <parameter name="grading" value="1"/>
  <mesh>
    <extrude path="2-mesh.geo" pass="h">
      <layer name="steel" top="0.5" cells="3" grading="grading"/>
      <layer name="plastic" top="1" cells="3"/>
    </extrude>
  </mesh>
  <material region="steel"><diffusivity value="50"/></material>
  <material region="plastic"><diffusivity value="0.2"/></material>
  <boundaries>
    <fixed on="inner" value="1"/>
    <fixed on="outer" value="0"/>
  </boundaries>
  <results>
    <integral name="area" on="outer" value="1"/>
    <flow name="heat" on="outer"/>
    <expect result="area" value="pi" tolerance="0.1*h^2"/>
    <expect result="heat" value="pi/2*(50*0.5 + 0.2*0.5)/log(2)" tolerance="10*h^2"/>
  </results>
</problem>
