<?xml version="1.0" encoding="UTF-8"?>
<!-- A site built from the data that a survey leaves: a raster of the terrain, and a spreadsheet of boreholes. A lens of
     clay pinches out between the gravel and the sand, so rain reaches the gravel around its edge. The data are synthetic,
     and units are metres and days. The checks follow from the conservation of water and of volume. -->
<problem version="1" title="A site from a terrain raster and boreholes" unit="m" length-unit="m">
  <parameter name="h" value="30"/>
  <parameter name="rain" value="0.25/365"/>
  <parameter name="pumping" value="150"/>
  <table name="ground" path="terrain.asc"/>
  <table name="rock" path="boreholes.csv" columns="East, North, Top of rock" interpolation="scattered"/>
  <table name="gravel" path="boreholes.csv" columns="East, North, Top of gravel" interpolation="scattered"/>
  <table name="clay" path="boreholes.csv" columns="East, North, Clay thickness" interpolation="scattered"/>
  <mesh>
    <extrude path="site.geo" pass="h" bottom="rock(x, y)">
      <layer name="gravel" top="gravel(x, y)" cells="3"/>
      <layer name="clay" top="gravel(x, y) + clay(x, y)" cells="2" pinch="true"/>
      <layer name="sand" top="ground(x, y)" cells="3"/>
    </extrude>
  </mesh>
  <material region="gravel"><diffusivity value="60"/></material>
  <material region="clay"><diffusivity value="0.001"/></material>
  <material region="sand"><diffusivity value="5"/></material>
  <point-source name="well" x="412560" y="5318300" z="297" z1="303" rate="-pumping"/>
  <boundaries>
    <fixed on="river" value="330"/>
    <flux on="zmax" value="rain*normal_z"/>
  </boundaries>
  <results>
    <probe name="head_under_lens" x="412500" y="5318300" z="300"/>
    <probe name="head_over_lens" x="412500" y="5318300" z="322"/>
    <flow name="to_river" on="river"/>
    <integral name="plan_area" on="zmax" value="normal_z"/>
    <integral name="clay_meshed" region="clay" value="1"/>
    <integral name="clay_surveyed" on="zmax" value="clay(x, y)*normal_z"/>
    <expect result="to_river" value="rain*plan_area - pumping" tolerance="1e-5*pumping"/>
    <expect result="clay_meshed" value="clay_surveyed" tolerance="0.01*clay_surveyed"/>
  </results>
</problem>
