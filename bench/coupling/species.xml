<!-- The first species of chain.xml, alone. -->
<problem version="1" title="species">
  <parameter name="n" value="64"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <equation name="a">
    <material>
      <capacity value="2.9"/><velocity x="1/2.9" y="0.3/2.9"/><diffusivity value="0.01"/><reaction value="2"/>
    </material>
    <boundaries><fixed on="xmin" value="sin(pi*y)*sin(pi*z)"/></boundaries>
  </equation>
  <time end="1" step="0.025"/>
</problem>
