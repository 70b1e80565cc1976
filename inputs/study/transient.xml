<?xml version="1.0" encoding="UTF-8"?>
<!-- The transient problem of `prismfem study`, in the arrangement that an APU is for. A flow that turns makes the
     device build and solve a new system at every step. The host reads each solution, for the results and the budget.
     Walls that let nothing through keep all that the source gives. -->
<problem version="1" title="Stirred cube">
  <parameter name="n" value="32"/>
  <parameter name="scale" value="1"/>
  <parameter name="cells" value="ceil(scale * n)"/>
  <mesh><box nx="cells" ny="cells" nz="cells"/></mesh>
  <material>
    <diffusivity value="0.05"/>
    <velocity x="cos(4 * t) * x * (1 - x) * (1 - 2 * y)" y="-cos(4 * t) * y * (1 - y) * (1 - 2 * x)"/>
    <source value="2 * x"/>
  </material>
  <time end="0.2" step="0.01"/>
  <results>
    <integral name="held" value="u"/>
    <probe name="middle" x="0.5" y="0.5" z="0.5"/>
    <expect result="held" value="0.2" tolerance="1e-3"/>
  </results>
</problem>
