<?xml version="1.0" encoding="UTF-8"?>
<!-- The problem that course/cube.c solves, with a loss c u for an exercise. -->
<problem version="1" title="Lesson 12: the cube">
  <parameter name="n" value="2"/>
  <parameter name="c" value="0"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <method stabilization="none"/>
  <material>
    <diffusivity value="1"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <reaction value="c"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results>
    <integral name="total"/>
    <maximum name="peak"/>
  </results>
</problem>
