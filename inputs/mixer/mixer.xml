<?xml version="1.0" encoding="UTF-8"?>
<!-- Dye enters along one wall of a channel, and three eddies stir it in. The velocity comes from a file, as it would from
     a CFD code, on another mesh than this one. prismfem finds the inlet, the outlet and the walls, and makes it conservative.

     flow.vtu has U = (d psi/dy, -d psi/dx) at the points of 100 by 32 quadrilaterals, for the stream function

         psi = y^2 (3 - 2 y)  +  0.8 sin^2(pi y) sin^3(pi (x - 0.5)),  with the second term only for 0.5 < x < 3.5.

     VTK wrote it in single precision, with zlib. So 1 passes, with the integral of 6 y (1 - y)^5 = 1/7 of dye. However the
     flow winds, the fluid that leaves has a mean age of the volume over the flow (Danckwerts 1953). -->
<problem version="1" title="A mixer driven by a VTU velocity">
  <parameter name="n" value="32"/>
  <parameter name="D" value="0.004"/>
  <field name="U" path="flow.vtu" view="U"/>
  <mesh geometry="plane"><box x1="4" nx="4*n" ny="n"/></mesh>
  <equation name="dye">
    <material><diffusivity value="D"/><velocity from="U"/></material>
    <boundaries><inflow on="xmin" value="(1 - y)^4"/></boundaries>
  </equation>
  <equation name="age">
    <material><diffusivity value="D"/><velocity from="U"/><source value="1"/></material>
    <boundaries><inflow on="xmin" value="0"/></boundaries>
  </equation>
  <results>
    <flow name="dye_in" of="dye" on="xmin"/>
    <flow name="dye_out" of="dye" on="xmax"/>
    <flow name="dye_lost" of="dye" on="ymin, ymax"/>
    <average name="mixed" on="xmax" value="dye" weight="U_x"/>
    <average name="variance" on="xmax" value="(dye - 1/7)^2" weight="U_x"/>
    <average name="residence_time" on="xmax" value="age" weight="U_x"/>
    <expect result="dye_out" value="-dye_in" tolerance="1e-7"/>
    <expect result="dye_lost" value="0" tolerance="1e-12"/>
    <expect result="mixed" value="1/7" tolerance="5e-4"/>
    <expect result="residence_time" value="4" tolerance="0.01"/>
  </results>
</problem>
