<?xml version="1.0" encoding="ISO-8859-1"?>
<problem version="1" title="Head">
  <parameter name="n" value="2"/>
  <mesh><box x0="-1" y1="2" nx="n" ny="2*n"/></mesh>
  <method order="2" stabilization="none"/>
  <material><diffusivity xx="1" yy="1" zz="0.1" xy="0.5"/><term test="x" trial="value" value="y"/></material>
  <point-source x="0" y="1" z="0.5" rate="-u"/>
  <boundaries><fixed on="xmin, xmax" value="x"/><periodic on="ymin" with="ymax"/></boundaries>
  <results><probe name="level" x="0" y="1" z="0"/><error name="miss" exact="x" norm="H1"/></results>
</problem>
