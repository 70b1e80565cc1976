<?xml version="1.0" encoding="UTF-8"?>
<!-- A manufactured solution: choose u, and let the source be whatever makes it true. Its integral is 8/pi^3. -->
<problem version="1" title="Lesson 5: two kinds of error">
  <parameter name="n" value="16"/>
  <parameter name="tolerance" value="1e-8"/>
  <parameter name="exact" value="sin(pi*x)*sin(pi*y)*sin(pi*z)"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <solver tolerance="tolerance"/>
  <material>
    <diffusivity value="1"/>
    <source value="-dx(dx(exact)) - dy(dy(exact)) - dz(dz(exact))"/>
  </material>
  <boundaries><fixed on="*" value="exact"/></boundaries>
  <results>
    <error name="L2" exact="exact" norm="L2"/>
    <error name="H1" exact="exact" norm="H1"/>
    <integral name="total" value="u"/>
    <expect result="total" value="8/pi^3" tolerance="2/n^2"/>
  </results>
</problem>
