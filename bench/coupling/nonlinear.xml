<!-- The first equation of pair.xml, with its own unknown in place of the other. -->
<problem version="1" title="nonlinear">
  <parameter name="n" value="64"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <equation name="a">
    <material><diffusivity value="1 + a^2"/><source value="-10*a*a"/></material>
    <boundaries><fixed on="xmin" value="0"/><fixed on="xmax" value="1"/></boundaries>
  </equation>
</problem>
