<?xml version="1.0" encoding="UTF-8"?>
<!-- Henry's salt wedge, in metres and days; y is up. Fresh water flows from the left into the sea, and sea water, being heavier,
     creeps in beneath it. The head h drives the salt c, and c drives the flow, so the two are solved together.
     The expected places, at which c = 0.25, 0.5 and 0.75 meet the bottom, are from a separate solver and good to 0.01. -->
<problem version="1" title="Henry's salt wedge" length-unit="m">
  <parameter name="n" value="40"/>
  <parameter name="inflow" value="5.7024"/>
  <parameter name="conductivity" value="864"/>
  <parameter name="excess_density" value="0.0245"/>
  <parameter name="porosity" value="0.35"/>
  <mesh geometry="plane"><box x1="2" nx="2*n" ny="n"/></mesh>
  <equation name="h" unit="m">
    <material>
      <diffusivity value="conductivity"/>
      <term test="y" value="-conductivity*excess_density*c"/>
    </material>
    <boundaries>
      <flux on="xmin" total="inflow"/>
      <fixed on="xmax" value="excess_density*(1 - y)"/>
    </boundaries>
  </equation>
  <equation name="c">
    <material>
      <capacity value="porosity"/>
      <velocity from="h"/>
      <diffusivity value="porosity*1.62925"/>
    </material>
    <boundaries>
      <fixed on="xmin" value="0"/>
      <fixed on="xmax" value="1"/>
    </boundaries>
  </equation>
  <results>
    <!-- c rises along the bottom, so the length on which it is below a level is where it reaches that. -->
    <integral name="toe_25" on="ymin" value="max(0, min(1, 0.5 + (0.25 - c)*50))"/>
    <integral name="toe_50" on="ymin" value="max(0, min(1, 0.5 + (0.5 - c)*50))"/>
    <integral name="toe_75" on="ymin" value="max(0, min(1, 0.5 + (0.75 - c)*50))"/>
    <flow name="to_sea" of="h" on="xmax"/>
    <expect result="toe_25" value="1.196" tolerance="0.01"/>
    <expect result="toe_50" value="1.390" tolerance="0.01"/>
    <expect result="toe_75" value="1.599" tolerance="0.01"/>
    <expect result="to_sea" value="inflow" tolerance="1e-6"/>
  </results>
</problem>
