<?xml version="1.0" encoding="UTF-8"?>
<!-- The column of ogata-banks.xml with so little diffusion that the front stays sharp. The expected values are those
     of the solution of Ogata and Banks (1961), written with erfcx because exp(v x/k) would overflow. -->
<problem version="1" title="Ogata-Banks: a sharp front">
  <parameter name="v" value="1"/>
  <parameter name="k" value="1e-3"/>
  <parameter name="ahead" value="(x - v*t)/(2*sqrt(k*t))"/>
  <parameter name="mirror" value="(x + v*t)/(2*sqrt(k*t))"/>
  <parameter name="exact" value="(erfc(ahead) + exp(-ahead^2)*erfcx(mirror))/2"/>
  <mesh geometry="line"><box x1="1" nx="1000"/></mesh>
  <material>
    <diffusivity value="k"/>
    <velocity x="v"/>
  </material>
  <boundaries><fixed on="xmin" value="1"/></boundaries>
  <time end="0.5" step="0.001" scheme="crank-nicolson"/>
  <results>
    <probe name="behind" x="0.45"/>
    <probe name="middle" x="0.5"/>
    <probe name="before" x="0.55"/>
    <error name="worst" exact="exact" norm="max"/>
    <expect result="behind" value="0.946877" tolerance="0.002"/>
    <expect result="middle" value="0.512603" tolerance="0.002"/>
    <expect result="before" value="0.060362" tolerance="0.002"/>
    <expect result="worst" max="0.003"/>
  </results>
  <output every="0.1"/>
</problem>
