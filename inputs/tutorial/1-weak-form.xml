<?xml version="1.0" encoding="UTF-8"?>
<!-- A rod that is heated inside and at its tip: -k u'' = f, u(0) = 0, k u'(1) = q.
     Integrating twice gives u = ((q + f) x - f x^2 / 2) / k. -->
<problem version="1" title="Lesson 1: a heated rod">
  <parameter name="n" value="4"/>
  <parameter name="k" value="2"/>
  <parameter name="f" value="6"/>
  <parameter name="q" value="1"/>
  <mesh><box nx="n" ny="1" nz="1"/></mesh>
  <material>
    <diffusivity value="k"/>
    <source value="f"/>
  </material>
  <boundaries>
    <fixed on="xmin" value="0"/>
    <flux on="xmax" value="q"/>
  </boundaries>
  <results>
    <average name="tip" on="xmax"/>
    <average name="tip_flux" on="xmax" value="k*dx(u)"/>
    <flow name="leaving" on="xmin"/>
    <expect result="tip" value="(q + f/2)/k" tolerance="1e-7"/>
    <expect result="leaving" value="q + f" tolerance="1e-7"/>
  </results>
</problem>
