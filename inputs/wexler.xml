<?xml version="1.0" encoding="UTF-8"?>
<!-- A continuous point source in uniform groundwater flow, in metres and days. By symmetry a quarter of the aquifer
     takes a quarter of the source. The expected values are those of the closed form in Wexler (1992), within 2%. -->
<problem version="1" title="Wexler: a plume from a point source" length-unit="m" time-unit="d">
  <parameter name="n" value="1"/>
  <mesh><box x0="-22.5" x1="67.5" y1="6" z1="2" nx="60*n" ny="24*n" nz="16*n"/></mesh>
  <material>
    <capacity value="0.25"/>
    <velocity x="0.1"/>
    <dispersivity longitudinal="0.6" transverse="0.03" vertical="0.006"/>
  </material>
  <point-source name="leak" x="0" y="0" z="0" rate="2.5"/>
  <boundaries><inflow on="xmin" value="0"/></boundaries>
  <time end="400" step="5"/>
  <results>
    <probe name="near" x="21"/>
    <probe name="far" x="30"/>
    <probe name="beside" x="21" y="1"/>
    <probe name="above" x="21" z="0.5"/>
    <integral name="mass" value="0.25*u"/>
    <expect result="near" value="112.751" tolerance="2.3"/>
    <expect result="far" value="74.288" tolerance="1.5"/>
    <expect result="beside" value="74.447" tolerance="1.5"/>
    <expect result="above" value="67.208" tolerance="1.3"/>
    <expect result="mass" value="2.5*400" tolerance="0.1"/>
  </results>
  <output every="100"/>
</problem>
