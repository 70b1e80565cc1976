<?xml version="1.0" encoding="UTF-8"?>
<!-- Two chips, potted in resin on a water-cooled aluminium plate, at their rated power; overload.xml starts from this
     state. SI units. The checks are the energy balance and the bounds that it implies. -->
<problem version="1" title="Cooled plate: rated power" unit="°C" length-unit="m">
  <parameter name="size" value="1"/>
  <parameter name="discharge" value="0.3e-3/60"/>
  <parameter name="water" value="998*4182"/>
  <parameter name="inlet" value="293.15"/>
  <parameter name="room" value="293.15"/>
  <parameter name="first_watts" value="40"/>
  <parameter name="second_watts" value="25"/>
  <field name="duct" problem="duct.xml" pass="size"/>
  <mesh>
    <extrude path="section.geo" scale="0.001" pass="size">
      <layer name="entry" top="0.015" cells="3"/>
      <layer name="first" top="0.030" cells="6"/>
      <layer name="gap" top="0.050" cells="6"/>
      <layer name="second" top="0.065" cells="6"/>
      <layer name="exit" top="0.080" cells="4"/>
    </extrude>
  </mesh>
  <material region="metal">
    <capacity value="2700*900"/>
    <diffusivity value="167 + 0.07*(u - 293)"/>
  </material>
  <material region="water">
    <capacity value="water"/>
    <diffusivity value="0.6"/>
    <velocity z="duct*discharge/duct_discharge"/>
  </material>
  <material region="row">
    <capacity value="1800*900"/>
    <diffusivity value="0.8"/>
  </material>
  <material region="first:row, second:row">
    <capacity value="2330*700"/>
    <diffusivity value="148*(300/u)^1.3"/>
  </material>
  <material region="first:row"><source total="first_watts"/></material>
  <material region="second:row"><source total="second_watts"/></material>
  <boundaries>
    <inflow on="zmin" value="inlet"/>
    <flux where="normal_y > 0.5" value="0.9*5.67e-8*(room^4 - u^4)"/>
  </boundaries>
  <initial value="inlet"/>
  <results>
    <maximum name="hottest"/>
    <average name="outlet" on="zmax" weight="duct"/>
    <flow name="radiated" where="normal_y > 0.5"/>
    <expect result="outlet" value="inlet + (first_watts + second_watts - radiated)/(water*discharge)" tolerance="1e-5"/>
    <expect result="radiated" min="0" max="0.9*5.67e-8*(hottest^4 - room^4)*0.04*0.08"/>
    <expect result="hottest" min="outlet"/>
  </results>
</problem>
