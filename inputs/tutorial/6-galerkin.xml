<?xml version="1.0" encoding="UTF-8"?>
<!-- A flow runs into a hot wall: u' - k u'' = 0, u(0) = 0, u(1) = 1.
     Galerkin's nodal values shrink by a factor r with each step from the wall. -->
<problem version="1" title="Lesson 6: Galerkin oscillates">
  <parameter name="n" value="10"/>
  <parameter name="k" value="0.01"/>
  <parameter name="Pe" value="1/(2*k*n)"/>
  <parameter name="r" value="(1 - Pe)/(1 + Pe)"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <method stabilization="none"/>
  <material>
    <diffusivity value="k"/>
    <velocity x="1"/>
  </material>
  <boundaries>
    <fixed on="xmin" value="0"/>
    <fixed on="xmax" value="1"/>
  </boundaries>
  <results>
    <probe name="last" x="1 - 1/n"/>
    <expect result="last" value="(r - r^n)/(1 - r^n)" tolerance="1e-7"/>
  </results>
  <output>
    <line x1="1" points="n + 1"/>
    <report/>
  </output>
</problem>
