<?xml version="1.0" encoding="UTF-8"?>
<!-- A Gaussian hill is carried half way round a circle. Diffusion alone lowers it, to exactly 0.927180: any further
     loss is the method's. -->
<problem version="1" title="Rotating hill">
  <parameter name="n" value="64"/>
  <parameter name="steps" value="300"/>
  <parameter name="k" value="1e-4"/>
  <parameter name="width" value="0.004 + 4*k*t"/>
  <parameter name="exact" value="0.004/width*exp(-((x + 0.5*cos(4*t))^2 + (y + 0.5*sin(4*t))^2)/width)"/>
  <mesh geometry="plane"><box x0="-1" y0="-1" nx="n" ny="n"/></mesh>
  <method order="2" stabilization="none"/>
  <material>
    <diffusivity value="k"/>
    <velocity x="-4*y" y="4*x"/>
  </material>
  <boundaries><inflow on="xmin, xmax, ymin, ymax" value="0"/></boundaries>
  <initial value="exact"/>
  <time end="pi/4" step="pi/4/steps" scheme="crank-nicolson"/>
  <results>
    <probe name="peak" x="0.5" y="0"/>
    <expect result="peak" value="0.927180" tolerance="0.01"/>
  </results>
  <output every="pi/16"/>
</problem>
