<?xml version="1.0" encoding="UTF-8"?>
<!-- The steady head under the site, in metres and seconds; plume.xml solves it first. The checks are the water
     balance, and Darcy's law for the flow that the layers would carry with no wells. -->
<problem version="1" title="Pump and treat: the head">
  <parameter name="size" value="50"/>
  <parameter name="base" value="-0.002*x"/>
  <parameter name="day" value="86400"/>
  <parameter name="barrier_rate" value="6/day"/>
  <parameter name="supply_rate" value="60/day"/>
  <parameter name="conductivity" value="if(z - base > 3, 1e-4, if(z - base > 2, 1e-9, 1e-3))"/>
  <mesh>
    <extrude path="site.geo" pass="size" bottom="base">
      <layer name="gravel" top="base + 2" cells="4"/>
      <layer name="clay" top="base + 3" cells="4"/>
      <layer name="sand" top="base + 6 + 0.5*sin(y/200)" cells="12"/>
    </extrude>
  </mesh>
  <material><diffusivity value="conductivity"/></material>
  <point-source name="south" x="450" y="270" z="2.3" z1="5.3" rate="-barrier_rate"/>
  <point-source name="north" x="450" y="330" z="2.3" z1="5.3" rate="-barrier_rate"/>
  <point-source name="supply" x="750" y="300" z="-1.4" z1="4.5" weight="conductivity" rate="-supply_rate"/>
  <boundaries>
    <fixed on="west" value="14"/>
    <fixed on="river" value="10"/>
  </boundaries>
  <results>
    <flow name="west" on="west"/>
    <flow name="river" on="river"/>
    <derived name="pumped" value="-west - river"/>
    <!-- By reciprocity the west supplies the share 1 - x/1000 of what a well at x takes. -->
    <derived name="natural" value="-west - 0.55*2*barrier_rate - 0.25*supply_rate"/>
    <expect result="pumped" value="2*barrier_rate + supply_rate" tolerance="1e-8"/>
    <expect result="natural" value="4/1000*(1e-3*2*600 + 1e-4*(3*600 + 100*(1 - cos(3))))" tolerance="1e-5"/>
  </results>
</problem>
