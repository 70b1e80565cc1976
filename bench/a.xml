<?xml version="1.0" encoding="UTF-8"?>
<!-- Diffusion dominates; plain Galerkin. -->
<problem version="1" title="Case A">
  <parameter name="n" value="73"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <method stabilization="none"/>
  <material>
    <diffusivity value="1"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results><integral name="total" value="u"/></results>
</problem>
