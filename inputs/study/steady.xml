<?xml version="1.0" encoding="UTF-8"?>
<!-- The steady problem of `prismfem study`: a unit source in a cube, carried off by a flow. -->
<problem version="1" title="Steady cube">
  <parameter name="n" value="48"/>
  <parameter name="scale" value="1"/>
  <parameter name="cells" value="ceil(scale * n)"/>
  <mesh><box nx="cells" ny="cells" nz="cells"/></mesh>
  <material>
    <diffusivity value="0.1"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results>
    <flow name="out" on="*"/>
    <expect result="out" value="1" tolerance="1e-3"/>
  </results>
</problem>
