<!-- Two unknowns, each in the other's diffusivity and source. -->
<problem version="1" title="pair">
  <parameter name="n" value="64"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <equation name="a">
    <material><diffusivity value="1 + b^2"/><source value="-10*a*b"/></material>
    <boundaries><fixed on="xmin" value="0"/><fixed on="xmax" value="1"/></boundaries>
  </equation>
  <equation name="b">
    <material><diffusivity value="1 + a^2"/><source value="-10*a*b"/></material>
    <boundaries><fixed on="ymin" value="0"/><fixed on="ymax" value="1"/></boundaries>
  </equation>
</problem>
