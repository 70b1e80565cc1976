<problem version="1">
  <mesh><box nx="3" ny="2" nz="2"/></mesh>
  <material><diffusivity value="1"/></material>
  <boundaries><fixed on="xmin" value="1"/><fixed on="xmax" value="0"/></boundaries>
  <results><flow name="through" on="xmax"/></results>
</problem>
