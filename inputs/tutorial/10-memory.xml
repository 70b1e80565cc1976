<?xml version="1.0" encoding="UTF-8"?>
<!-- Work for the device: 2 n^3 prisms. All that the source puts in must leave. -->
<problem version="1" title="Lesson 10: moving the matrices">
  <parameter name="n" value="20"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <material>
    <diffusivity value="1"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results>
    <flow name="leaving" on="*"/>
    <expect result="leaving" value="1" tolerance="1e-6"/>
  </results>
</problem>
