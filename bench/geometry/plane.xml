<!-- Diffusion on a square, as triangles. -->
<problem version="1" title="plane">
  <parameter name="n" value="1000"/>
  <mesh geometry="plane"><box nx="n" ny="n"/></mesh>
  <material><diffusivity value="1"/><source value="1"/></material>
  <boundaries><fixed on="xmin, xmax, ymin, ymax" value="0"/></boundaries>
  <results><probe name="centre" x="0.5" y="0.5"/></results>
</problem>
