<?xml version="1.0" encoding="UTF-8"?>
<!-- A 65 W chip under a round heat sink, with a fan above it. The checks follow from the conservation of energy:
     the air takes all the power, and so the cooled faces are on average power/(film area) warmer than it. -->
<problem version="1" title="A heat sink with a copper core" unit="°C" length-unit="m">
  <parameter name="power" value="65"/> <!-- W -->
  <parameter name="air" value="25"/>   <!-- degrees C -->
  <parameter name="film" value="60"/>  <!-- W/(m^2 K) -->
  <parameter name="fins" value="14"/>
  <parameter name="h" value="1.6"/>    <!-- cell size, mm -->
  <mesh><file path="heat-sink.geo" scale="0.001" pass="fins, h"/></mesh>
  <material region="copper"><diffusivity value="390"/></material>
  <material region="aluminium"><diffusivity value="200"/></material>
  <boundaries>
    <flux on="chip" total="power"/>
    <transfer on="fins, top" coefficient="film" ambient="air"/>
  </boundaries>
  <results>
    <maximum name="hottest"/>
    <derived name="kelvin_per_watt" value="(hottest - air)/power" unit="K/W"/>
    <flow name="to_air" on="fins, top" unit="W"/>
    <integral name="area" on="fins, top" value="1" unit="m²"/>
    <average name="surface" on="fins, top"/>
    <expect result="to_air" value="power" tolerance="1e-4"/>
    <expect result="surface" value="air + power/(film*area)" tolerance="1e-4"/>
  </results>
</problem>
