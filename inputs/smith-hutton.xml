<?xml version="1.0" encoding="UTF-8"?>
<!-- Smith and Hutton's problem: a steep profile enters on the left half of the floor, is carried round a bend and
     leaves on the right half. The published outlet values, for a Peclet number of 100, are good to 0.003. -->
<problem version="1" title="Smith-Hutton: a front carried round a bend">
  <parameter name="n" value="80"/>
  <mesh geometry="plane"><box x0="-1" nx="2*n" ny="n"/></mesh>
  <material>
    <diffusivity value="1/100"/>
    <velocity x="2*y*(1 - x^2)" y="-2*x*(1 - y^2)"/>
  </material>
  <boundaries>
    <fixed on="xmin, xmax, ymax" value="1 - tanh(10)"/>
    <fixed on="ymin" where="x &lt; 0" value="1 + tanh(10*(2*x + 1))"/>
  </boundaries>
  <results>
    <probe name="outlet1" x="0.1"/>
    <probe name="outlet2" x="0.2"/>
    <probe name="outlet3" x="0.3"/>
    <probe name="outlet4" x="0.4"/>
    <probe name="outlet5" x="0.5"/>
    <probe name="outlet6" x="0.6"/>
    <probe name="outlet7" x="0.7"/>
    <probe name="outlet8" x="0.8"/>
    <probe name="outlet9" x="0.9"/>
    <expect result="outlet1" value="1.940" tolerance="0.003"/>
    <expect result="outlet2" value="1.836" tolerance="0.003"/>
    <expect result="outlet3" value="1.627" tolerance="0.003"/>
    <expect result="outlet4" value="1.288" tolerance="0.003"/>
    <expect result="outlet5" value="0.869" tolerance="0.003"/>
    <expect result="outlet6" value="0.480" tolerance="0.003"/>
    <expect result="outlet7" value="0.209" tolerance="0.003"/>
    <expect result="outlet8" value="0.070" tolerance="0.003"/>
    <expect result="outlet9" value="0.017" tolerance="0.003"/>
  </results>
</problem>
