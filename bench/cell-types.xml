<?xml version="1.0" encoding="UTF-8"?>
<!-- Case B on other cell types; cell-types.geo lists the kinds. -->
<problem version="1" title="Cell types">
  <parameter name="n" value="40"/>
  <parameter name="kind" value="0"/>
  <parameter name="order" value="1"/>
  <mesh><file path="cell-types.geo" pass="n, kind"/></mesh>
  <method order="order" stabilization="supg"/>
  <material>
    <diffusivity value="1e-3"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results><integral name="total" value="u"/></results>
</problem>
