<?xml version="1.0" encoding="UTF-8"?>
<!-- A step in u is carried across the mesh at an angle, into a boundary layer that no mesh resolves. The exact
     solution stays within [0, 1], and at 60 degrees its step crosses y = 0.25 at x = 0.25981. -->
<problem version="1" title="Skew advection">
  <parameter name="n" value="128"/>
  <parameter name="angle" value="60 * pi / 180"/>
  <parameter name="step" value="0.45 / tan(angle)"/>
  <mesh geometry="plane"><box nx="n" ny="n"/></mesh>
  <method stabilization="bounded"/>
  <material>
    <diffusivity value="1e-8"/>
    <velocity x="cos(angle)" y="-sin(angle)"/>
  </material>
  <boundaries>
    <fixed on="xmin, xmax, ymin, ymax" value="if(y > 0.7 and (x == 0 or (y == 1 and x &lt; 1)), 1, 0)"/>
  </boundaries>
  <results>
    <minimum name="lowest"/>
    <maximum name="highest"/>
    <probe name="before" x="step - 3 / n" y="0.25"/>
    <probe name="within" x="step" y="0.25"/>
    <probe name="after" x="step + 3 / n" y="0.25"/>
    <expect result="lowest" min="-1e-6"/>
    <expect result="highest" max="1 + 1e-6"/>
    <expect result="before" max="0.1"/>
    <expect result="within" value="0.5" tolerance="0.15"/>
    <expect result="after" min="0.9"/>
  </results>
</problem>
