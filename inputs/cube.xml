<?xml version="1.0" encoding="UTF-8"?>
<!-- The expected values are those of DOLFINx 0.11 and MFEM 4.8, which agree on every digit, for n = 16 and 73. -->
<problem version="1" title="Cube with a uniform source">
  <parameter name="n" value="16"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <compute device="auto" memory="auto"/>
  <method stabilization="none"/>
  <material>
    <diffusivity value="1"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results>
    <integral name="total" value="u"/>
    <maximum name="peak"/>
    <flow name="outflow" on="*"/>
    <!-- Between those two sizes the error falls as 1/n^2. -->
    <expect result="total" value="if(n == 16, 0.0198216911, 0.0200789086)" tolerance="if(n == 16 or n == 73, 1e-9, 0.1/n^2 + 2e-5)"/>
    <expect result="outflow" value="1" tolerance="1e-6"/>
  </results>
</problem>
