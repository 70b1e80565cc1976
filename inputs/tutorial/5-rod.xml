<?xml version="1.0" encoding="UTF-8"?>
<!-- The rod of lesson 1, with its errors. The source and the ends follow from whichever solution is chosen. -->
<problem version="1" title="Lesson 5: the error of a rod">
  <parameter name="n" value="2"/>
  <parameter name="order" value="1"/>
  <parameter name="exact" value="(7*x - 3*x^2)/2"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <method order="order"/>
  <material>
    <diffusivity value="2"/>
    <source value="-2*dx(dx(exact))"/>
  </material>
  <boundaries><fixed on="*" value="exact"/></boundaries>
  <results>
    <error name="L2" exact="exact" norm="L2"/>
    <error name="H1" exact="exact" norm="H1"/>
  </results>
</problem>
