<?xml version="1.0" encoding="UTF-8"?>
<!-- A manufactured solution: choose u, and let dx, dy and dz work out the source and the flux that give it.
     The error falls as 1/n^(order + 1), which `prismfem converge` shows when it varies n. -->
<problem version="1" title="A manufactured solution">
  <parameter name="n" value="16"/>
  <parameter name="order" value="1"/>
  <parameter name="exact" value="sin(pi*x)*cos(2*y)*exp(z)"/>
  <parameter name="k" value="1 + x*y + z^2"/>
  <mesh><box nx="n" ny="n" nz="n"/></mesh>
  <method order="order"/>
  <material>
    <diffusivity value="k"/>
    <velocity x="y" y="-x" z="1"/>
    <reaction value="2"/>
    <source value="y*dx(exact) - x*dy(exact) + dz(exact) + 2*exact
                   - dx(k*dx(exact)) - dy(k*dy(exact)) - dz(k*dz(exact))"/>
  </material>
  <boundaries>
    <fixed on="xmin, xmax, ymin, ymax, zmin" value="exact"/>
    <flux on="zmax" value="k*dz(exact)"/>
  </boundaries>
  <results>
    <error name="L2" exact="exact"/>
    <error name="H1" exact="exact" norm="H1"/>
    <expect result="L2" max="2/n^(order + 1)"/>
    <expect result="H1" max="6/n^order"/>
  </results>
</problem>
