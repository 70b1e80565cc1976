<?xml version="1.0" encoding="UTF-8"?>
<!-- Hemker's problem: a fast flow passes a hot disc. From a uniform mesh, <adapt> finds the two shear layers of the wake.
     At x = 4, u falls across each from 0.9 to 0.1 over 0.072. For the shape of an error function, that width is 4.543
     times the integral of u (1 - u). Nearly all of the energy is in a layer 1e-4 thick on the front of the disc, so a
     loose tolerance is enough for the wake. -->
<problem version="1" title="Hemker: the wake of a hot disc">
  <parameter name="tolerance" value="0.96"/>
  <mesh geometry="plane"><file path="hemker.geo"/></mesh>
  <adapt tolerance="tolerance"/>
  <method order="2"/>
  <material>
    <diffusivity value="1e-4"/>
    <velocity x="1"/>
  </material>
  <boundaries>
    <fixed on="inlet" value="0"/>
    <fixed on="disc" value="1"/>
  </boundaries>
  <results>
    <integral name="width" on="section" value="4.543*u*(1 - u)"/>
    <expect result="width" value="0.072" tolerance="0.002"/>
  </results>
  <output><vtu/><line x0="4" y0="0.9" y1="1.1" points="401"/><report/></output>
</problem>
