<?xml version="1.0" encoding="UTF-8"?>
<!-- A rod that is heated inside and at its tip: -k u'' = f, u(0) = 0, k u'(1) = q.
     Integrating twice gives u = ((q + f) x - f x^2 / 2) / k. -->
<problem version="1" title="Lesson 1: a heated rod">
  <parameter name="n" value="2"/>
  <parameter name="k" value="2"/>
  <parameter name="f" value="6"/>
  <parameter name="q" value="1"/>
  <parameter name="c" value="0"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <material>
    <diffusivity value="k"/>
    <reaction value="c"/>
    <source value="f"/>
  </material>
  <boundaries>
    <fixed on="xmin" value="0"/>
    <flux on="xmax" value="q"/>
  </boundaries>
  <results>
    <probe name="middle" x="0.5"/>
    <probe name="tip" x="1"/>
    <average name="tip_flux" on="xmax" value="k*dx(u)"/>
    <flow name="leaving" on="xmin"/>
  </results>
  <output>
    <line x1="1"/>
    <matrix/>
    <report/>
  </output>
</problem>
