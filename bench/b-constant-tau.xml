<?xml version="1.0" encoding="UTF-8"?>
<!-- Case B with the constant SUPG parameter that the peers use, so that the answers can be compared. -->
<problem version="1" title="Case B, constant tau">
  <parameter name="n" value="73"/>
  <parameter name="speed" value="sqrt(1 + 0.5^2 + 0.25^2)"/>
  <parameter name="peclet" value="speed / (2 * n * 1e-3)"/>
  <parameter name="tau" value="(1 / tanh(peclet) - 1 / peclet) / (2 * n * speed)"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <method stabilization="none"/>
  <material>
    <diffusivity value="1e-3"/>
    <velocity x="1" y="0.5" z="0.25"/>
    <source value="1"/>
    <term test="x" value="tau * 1"/>
    <term test="x" trial="x" value="tau * 1 * 1"/>
    <term test="x" trial="y" value="tau * 1 * 0.5"/>
    <term test="x" trial="z" value="tau * 1 * 0.25"/>
    <term test="y" value="tau * 0.5"/>
    <term test="y" trial="x" value="tau * 0.5 * 1"/>
    <term test="y" trial="y" value="tau * 0.5 * 0.5"/>
    <term test="y" trial="z" value="tau * 0.5 * 0.25"/>
    <term test="z" value="tau * 0.25"/>
    <term test="z" trial="x" value="tau * 0.25 * 1"/>
    <term test="z" trial="y" value="tau * 0.25 * 0.5"/>
    <term test="z" trial="z" value="tau * 0.25 * 0.25"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results><integral name="total" value="u"/></results>
</problem>
