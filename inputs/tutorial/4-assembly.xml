<?xml version="1.0" encoding="UTF-8"?>
<!-- With n = 2 only the centre is unknown, and its equation is (11/6) u = 1/8. As n grows, u there falls
     to the Fourier series' 0.0562128. -->
<problem version="1" title="Lesson 4: a system of one equation">
  <parameter name="n" value="2"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <material>
    <diffusivity value="1"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results>
    <probe name="centre" x="0.5" y="0.5" z="0.5"/>
    <expect result="centre" value="if(n == 2, 3/44, 0.0562128)" tolerance="if(n == 2, 1e-12, 0.15/n^2)"/>
  </results>
  <output><matrix path="system.mtx"/></output>
</problem>
