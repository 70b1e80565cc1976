<?xml version="1.0" encoding="UTF-8"?>
<!-- A rod cools through its ends: du/dt = u'', from u = sin(pi x). With n = 2 only the middle is unknown, and its
     equation is (1/3) du/dt + 4 u = 0. Each step of Euler's scheme divides it by 1 + 12 dt. -->
<problem version="1" title="Lesson 7: a cooling rod">
  <parameter name="n" value="2"/>
  <parameter name="dt" value="0.05"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <time end="0.2" step="dt" scheme="euler"/>
  <initial value="sin(pi*x)"/>
  <material><diffusivity value="1"/></material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results>
    <probe name="middle" x="0.5"/>
  </results>
</problem>
