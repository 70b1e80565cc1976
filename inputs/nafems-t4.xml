<?xml version="1.0" encoding="UTF-8"?>
<!-- NAFEMS T4: a plate that is hot along one edge and cooled along two. The published temperature at (0.6, 0.2) is
     18.3, and the series solution gives 18.2538. -->
<problem version="1" title="NAFEMS T4: a plate with convection" unit="°C" length-unit="m">
  <parameter name="n" value="32"/>
  <mesh geometry="plane"><box x1="0.6" y1="1" nx="3*n" ny="5*n"/></mesh>
  <material><diffusivity value="52"/></material>
  <boundaries>
    <fixed on="ymin" value="100"/>
    <transfer on="xmax, ymax" coefficient="750" ambient="0"/>
  </boundaries>
  <results>
    <probe name="temperature" x="0.6" y="0.2"/>
    <expect result="temperature" value="18.2538" tolerance="5/n^2"/>
  </results>
</problem>
