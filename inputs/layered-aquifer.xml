<?xml version="1.0" encoding="UTF-8"?>
<!-- The head in a catchment, in map coordinates: rain falls on sand, a river drains it, and a well pumps from the
     gravel under a bed of clay. The layers follow gridded surveys. Units are metres and seconds.
     The checks follow from the conservation of water: the well draws all it takes through the clay. -->
<problem version="1" title="A layered aquifer under surveyed ground" unit="m" length-unit="m">
  <parameter name="h" value="70"/>
  <parameter name="rain" value="0.2/(365*86400)"/>
  <parameter name="pumping" value="300/86400"/>
  <table name="ground" path="layered-aquifer-ground.csv"/>
  <table name="clay" path="layered-aquifer-clay.csv"/>
  <mesh>
    <extrude path="layered-aquifer.geo" pass="h" bottom="700">
      <layer name="gravel" top="clay(x, y) - 6" cells="4"/>
      <layer name="clay" top="clay(x, y)" cells="3"/>
      <layer name="sand" top="ground(x, y)" cells="5" grading="0.8"/>
    </extrude>
  </mesh>
  <material region="gravel"><diffusivity value="1e-3"/></material>
  <material region="clay"><diffusivity value="1e-8"/></material>
  <material region="sand"><diffusivity xx="2e-4" yy="2e-4" zz="2e-5"/></material>
  <point-source name="well" x="617050" y="5847525" z="703" z1="718" rate="-pumping"/>
  <boundaries>
    <fixed on="river" where="z > clay(x, y)" value="750"/>
    <flux on="zmax" value="rain*normal_z"/>
  </boundaries>
  <results>
    <probe name="head_at_well" x="617050" y="5847525" z="710"/>
    <maximum name="highest_head"/>
    <integral name="plan_area" on="zmax" value="normal_z"/>
    <flow name="to_river" on="river"/>
    <integral name="through_clay" region="clay" value="1e-8*dz(u)/6"/>
    <expect result="to_river" value="rain*plan_area - pumping" tolerance="1e-5*pumping"/>
    <expect result="through_clay" value="pumping" tolerance="1e-3*pumping"/>
  </results>
</problem>
