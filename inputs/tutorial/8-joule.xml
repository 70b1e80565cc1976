<?xml version="1.0" encoding="UTF-8"?>
<!-- A current heats a wire whose ends are held at T = 0. The conductivity sigma may fall as the wire warms.
     Whatever sigma is, the middle reaches the T at which the integral of dT / sigma is voltage^2 / 8. -->
<problem version="1" title="Lesson 8: a wire heated by a current">
  <parameter name="n" value="32"/>
  <parameter name="voltage" value="2"/>
  <parameter name="sigma" value="1"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <equation name="V">
    <material><diffusivity value="sigma"/></material>
    <boundaries>
      <fixed on="xmin" value="0"/>
      <fixed on="xmax" value="voltage"/>
    </boundaries>
  </equation>
  <equation name="T">
    <material>
      <diffusivity value="1"/>
      <source value="sigma*dx(V)^2"/>
    </material>
    <boundaries><fixed on="*" value="0"/></boundaries>
  </equation>
  <results>
    <probe name="hottest" x="0.5" value="T"/>
    <flow name="current" of="V" on="xmin"/>
    <flow name="heat" of="T" on="*"/>
    <derived name="lost" value="voltage*current - heat"/>
    <expect result="lost" value="0" tolerance="1e-5"/>
  </results>
</problem>
