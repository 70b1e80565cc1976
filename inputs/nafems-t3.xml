<?xml version="1.0" encoding="UTF-8"?>
<!-- NAFEMS T3: a steel bar, one end of which follows a sine. Published: 36.6 C at x = 0.08 m after 32 s.
     The Fourier series gives 36.6031. -->
<problem version="1" title="NAFEMS T3: transient conduction" unit="°C" length-unit="m" time-unit="s">
  <parameter name="n" value="200"/>
  <parameter name="dt" value="0.1"/>
  <mesh geometry="line"><box x1="0.1" nx="n"/></mesh>
  <material>
    <capacity value="7200*440.5"/>
    <diffusivity value="35"/>
  </material>
  <boundaries>
    <fixed on="xmin" value="0"/>
    <fixed on="xmax" value="100*sin(pi*t/40)"/>
  </boundaries>
  <initial value="0"/>
  <time end="32" step="dt"/>
  <results>
    <probe name="inside" x="0.08"/>
    <expect result="inside" value="36.6031" tolerance="0.005"/>
  </results>
  <output every="4"/>
</problem>
