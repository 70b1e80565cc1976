<?xml version="1.0" encoding="UTF-8"?>
<!-- Two prisms, small enough to integrate by hand. With -k u'' = 1 along z and u = 0 at the bottom,
     the top is at height^2 / (2 k). -->
<problem version="1" title="Lesson 3: one element">
  <parameter name="height" value="1"/>
  <parameter name="k" value="1"/>
  <mesh><box nx="1" ny="1" nz="1" z1="height"/></mesh>
  <material>
    <diffusivity value="k"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="zmin" value="0"/></boundaries>
  <results>
    <average name="top" on="zmax"/>
    <expect result="top" value="height^2/(2*k)" tolerance="1e-8"/>
  </results>
</problem>
