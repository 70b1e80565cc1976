<problem version="1">
  <mesh><box nx="2"/></mesh>
  <equation name="h" steady="true" region="a, b">
    <material><diffusivity value="1 + c"/><source value="1 - mean"/></material>
    <boundaries><fixed on="xmin" value="dx(c)"/><contact between="a, b" conductance="1 + u_jump^2" ratio="2"/></boundaries>
  </equation>
  <equation name="c"><material><velocity from="h"/><storage value="c + h"/><source value="h_flux_x"/></material></equation>
  <time end="1" step="0.5"/>
  <results><average name="mean" value="c"/><flow name="out" of="c" on="xmax"/></results>
</problem>
