<?xml version="1.0" encoding="UTF-8"?>
<!-- The plate of steady.xml, whose first chip takes twice its rated power for 10 s. SI units; docs/cooled-plate.md is
     the guide. The checks are the energy balance and the bounds that it implies. -->
<problem version="1" title="Cooled plate: a 10 s overload" unit="°C" length-unit="m" time-unit="s">
  <parameter name="size" value="1"/>
  <parameter name="discharge" value="0.3e-3/60"/>
  <parameter name="water" value="998*4182"/>
  <parameter name="inlet" value="293.15"/>
  <parameter name="room" value="293.15"/>
  <parameter name="first_watts" value="40"/>
  <parameter name="second_watts" value="25"/>
  <parameter name="extra_watts" value="40"/>
  <field name="duct" problem="duct.xml" pass="size"/>
  <field name="rated" problem="steady.xml" pass="size, discharge, inlet, room, first_watts, second_watts"/>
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
  <material region="first:row"><source total="first_watts + if(between(t, 2, 12), extra_watts, 0)"/></material>
  <material region="second:row"><source total="second_watts"/></material>
  <boundaries>
    <inflow on="zmin" value="inlet"/>
    <flux where="normal_y > 0.5" value="0.9*5.67e-8*(room^4 - u^4)"/>
  </boundaries>
  <initial value="rated"/>
  <time end="60" tolerance="1e-3"/>
  <results>
    <derived name="hottest_before" value="rated_hottest"/>
    <derived name="outlet_before" value="rated_outlet"/>
    <maximum name="hottest" over="max"/>
    <average name="outlet" on="zmax" weight="duct" over="max"/>
    <flow name="joules_out" on="*" over="integral"/>
    <integral name="in_metal" region="metal" value="2700*900*(u - rated)"/>
    <integral name="in_water" region="water" value="water*(u - rated)"/>
    <integral name="in_chips" region="first:row, second:row" value="2330*700*(u - rated)"/>
    <integral name="in_resin" region="entry:row, gap:row, exit:row" value="1800*900*(u - rated)"/>
    <derived name="joules" value="joules_out + in_metal + in_water + in_chips + in_resin"/>
    <expect result="joules" value="60*(first_watts + second_watts) + 10*extra_watts" tolerance="0.01"/>
    <!-- The overload is too short to reach the steady state of its own power. -->
    <expect result="outlet" min="rated_outlet" max="rated_outlet + extra_watts/(water*discharge)"/>
    <expect result="hottest" min="rated_hottest" max="rated_hottest + (rated_hottest - inlet)*extra_watts/first_watts"/>
  </results>
  <output every="6"/>
</problem>
