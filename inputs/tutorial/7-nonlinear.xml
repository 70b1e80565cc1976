<?xml version="1.0" encoding="UTF-8"?>
<!-- A rod that conducts better when it is hot: -((1 + u) u')' = 0, u(0) = 0, and the flux q enters at x = 1.
     The solution is u = sqrt(1 + 2 q x) - 1. -->
<problem version="1" title="Lesson 7: Newton's method">
  <parameter name="n" value="1"/>
  <parameter name="q" value="0.625"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <material><diffusivity value="1 + u"/></material>
  <boundaries>
    <fixed on="xmin" value="0"/>
    <flux on="xmax" value="q"/>
  </boundaries>
  <results>
    <probe name="tip" x="1"/>
    <expect result="tip" value="sqrt(1 + 2*q) - 1" tolerance="1e-6"/>
  </results>
</problem>
