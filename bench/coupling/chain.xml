<!-- Four species, each of which decays into the next. -->
<problem version="1" title="chain">
  <parameter name="n" value="64"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <equation name="a">
    <material>
      <capacity value="2.9"/><velocity x="1/2.9" y="0.3/2.9"/><diffusivity value="0.01"/><reaction value="2"/>
    </material>
    <boundaries><fixed on="xmin" value="sin(pi*y)*sin(pi*z)"/></boundaries>
  </equation>
  <equation name="b">
    <material>
      <capacity value="2.8"/><velocity x="1/2.8" y="0.3/2.8"/><diffusivity value="0.01"/><reaction value="1.5"/>
      <source value="2*a"/>
    </material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>
  </equation>
  <equation name="c">
    <material>
      <capacity value="1.4"/><velocity x="1/1.4" y="0.3/1.4"/><diffusivity value="0.01"/><reaction value="1"/>
      <source value="1.5*b"/>
    </material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>
  </equation>
  <equation name="d">
    <material>
      <capacity value="1.1"/><velocity x="1/1.1" y="0.3/1.1"/><diffusivity value="0.01"/><reaction value="0.5"/>
      <source value="c"/>
    </material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>
  </equation>
  <time end="1" step="0.025"/>
</problem>
