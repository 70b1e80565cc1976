<?xml version="1.0" encoding="UTF-8"?>
<!-- A square plate that is heated inside and held at 0 around its edge. With n = 2 only the centre is unknown, and
     its equation is 4 u = 1/4. As n grows, u there rises to the Fourier series' 0.0736714.
     For an odd n the centre is no node, and interpolating to it adds an error of 1/(8 n^2). -->
<problem version="1" title="Lesson 2: a heated square">
  <parameter name="n" value="2"/>
  <parameter name="edge" value="0"/>
  <mesh geometry="plane"><box nx="n" ny="n"/></mesh>
  <material>
    <diffusivity value="1"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="edge"/></boundaries>
  <results>
    <probe name="centre" x="0.5" y="0.5"/>
    <expect result="centre" value="edge + if(n == 2, 1/16, 0.0736714)" tolerance="if(n == 2, 1e-8, 0.2/n^2)"/>
  </results>
  <output>
    <matrix/>
    <report/>
  </output>
</problem>
