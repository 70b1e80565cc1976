<?xml version="1.0" encoding="UTF-8"?>
<!-- Advection dominates; SUPG with a parameter taken at every quadrature point. -->
<problem version="1" title="Case B">
  <parameter name="n" value="73"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <method stabilization="supg"/>
  <material>
    <diffusivity value="1e-3"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results><integral name="total" value="u"/></results>
</problem>
