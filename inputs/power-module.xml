<?xml version="1.0" encoding="UTF-8"?>
<!-- A power module, in metres and watts: a cooled copper base, a ceramic and a copper track, with a thermal resistance at each
     joint. A chip in one corner gives off 1 W, so the rise in temperature beneath it is its thermal resistance in K/W. -->
<problem version="1" title="Power module" unit="K" length-unit="m">
  <parameter name="h" value="1.2"/>
  <parameter name="power" value="1"/>
  <parameter name="chip" value="x &lt; 4e-3 and y &lt; 4e-3"/>
  <mesh>
    <extrude path="power-module.geo" scale="1e-3" pass="h">
      <layer name="base" top="3e-3" cells="3" grading="0.7"/>
      <layer name="ceramic" top="3.63e-3" cells="2"/>
      <layer name="track" top="3.93e-3" cells="1"/>
    </extrude>
  </mesh>
  <method order="2"/>
  <material region="base, track"><diffusivity value="390"/></material>
  <material region="ceramic"><diffusivity value="170"/></material>
  <boundaries>
    <transfer on="zmin" coefficient="1e4" ambient="0"/>
    <contact between="ceramic, base" resistance="2e-5"/>
    <contact between="track, ceramic" resistance="5e-6"/>
    <flux on="zmax" where="chip" total="power"/>
  </boundaries>
  <results>
    <average name="mean" on="zmax" where="chip"/>
    <maximum name="peak"/>
    <flow name="cooling" on="zmin"/>
    <expect result="mean" value="1.5882*power" tolerance="5e-4*power"/>
    <expect result="peak" value="1.942*power" tolerance="1e-3*power"/>
    <expect result="cooling" value="power" tolerance="1e-6*power"/>
  </results>
</problem>
