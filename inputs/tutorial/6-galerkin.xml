<?xml version="1.0" encoding="UTF-8"?>
<!-- A flow runs into a hot wall: u' - k u'' = 0, u(0) = 0, u(1) = 1. The mesh repeats in y, so that every node
     has the same equation. Galerkin's nodal values shrink by a factor r with each step from the wall. -->
<problem version="1" title="Lesson 6: Galerkin oscillates">
  <parameter name="n" value="10"/>
  <parameter name="k" value="0.01"/>
  <parameter name="Pe" value="1/(2*k*n)"/>
  <parameter name="r" value="(1 - Pe)/(1 + Pe)"/>
  <mesh><box nx="n" ny="2" nz="1"/></mesh>
  <method stabilization="none"/>
  <material>
    <diffusivity value="k"/>
    <velocity x="1"/>
  </material>
  <boundaries>
    <fixed on="xmin" value="0"/>
    <fixed on="xmax" value="1"/>
    <periodic on="ymin" with="ymax"/>
  </boundaries>
  <results>
    <probe name="last" x="1 - 1/n" y="0.5" z="0.5"/>
    <expect result="last" value="(r - r^n)/(1 - r^n)" tolerance="1e-7"/>
  </results>
</problem>
