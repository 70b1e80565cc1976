<?xml version="1.0" encoding="UTF-8"?>
<!-- A tracer enters a column at a constant concentration. The solution of Ogata and Banks (1961) gives 0.838422 at
     x = 1, t = 1.4. ogata-banks-sharp.xml has a hundredth of the diffusion. -->
<problem version="1" title="Ogata-Banks: a front in a column">
  <parameter name="v" value="1"/>
  <parameter name="k" value="0.1"/>
  <parameter name="spread" value="2*sqrt(k*t)"/>
  <parameter name="exact" value="(erfc((x - v*t)/spread) + exp(v*x/k)*erfc((x + v*t)/spread))/2"/>
  <mesh geometry="line"><box x1="5" nx="500"/></mesh>
  <material>
    <diffusivity value="k"/>
    <velocity x="v"/>
  </material>
  <boundaries><fixed on="xmin" value="1"/></boundaries>
  <time end="1.4" step="0.004"/>
  <results>
    <probe name="at_1" x="1"/>
    <error name="worst" exact="exact" norm="max"/>
    <expect result="at_1" value="0.838422" tolerance="2e-4"/>
    <expect result="worst" max="5e-4"/>
  </results>
  <output every="0.2"/>
</problem>
