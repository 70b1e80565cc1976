<?xml version="1.0" encoding="UTF-8"?>
<!-- A well along the axis injects into a confined aquifer, at 4 pi for each unit of its height. x is the radius and y the
     axis. The head rises by Theis's well function, E1(r^2/4t), which is 1.04428 at r = 1, t = 1 and 0.219384 at r = 2. -->
<problem version="1" title="Theis: a well in a confined aquifer">
  <parameter name="n" value="200"/>
  <mesh geometry="axisymmetric"><box x1="10" y1="0.1" nx="n"/></mesh>
  <method order="2"/>
  <material><diffusivity value="1"/></material>
  <point-source name="well" x="0" y="0" y1="0.1" rate="4*pi*0.1"/>
  <time end="1" step="0.01"/>
  <results>
    <probe name="at_1" x="1" y="0.05"/>
    <probe name="at_2" x="2" y="0.05"/>
    <integral name="stored"/>
    <expect result="at_1" value="1.04428" tolerance="2e-4"/>
    <expect result="at_2" value="0.219384" tolerance="2e-4"/>
    <expect result="stored" value="4*pi*0.1" tolerance="1e-6"/>
  </results>
</problem>
