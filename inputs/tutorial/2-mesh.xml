<?xml version="1.0" encoding="UTF-8"?>
<!-- Heat crosses a quarter of a pipe's wall, of radii 1 and 2. The solution is u = log(2/r) / log(2), so each unit
     of the pipe's length passes (pi/2) / log(2). -->
<problem version="1" title="Lesson 2: a pipe wall">
  <parameter name="h" value="0.2"/>
  <mesh geometry="plane"><file path="2-mesh.geo" pass="h"/></mesh>
  <material region="wall"><diffusivity value="1"/></material>
  <boundaries>
    <fixed on="inner" value="1"/>
    <fixed on="outer" value="0"/>
  </boundaries>
  <results>
    <integral name="arc" on="outer" value="1"/>
    <flow name="heat" on="outer"/>
    <expect result="arc" value="pi" tolerance="0.1*h^2"/>
    <expect result="heat" value="pi/2/log(2)" tolerance="0.4*h^2"/>
  </results>
</problem>
