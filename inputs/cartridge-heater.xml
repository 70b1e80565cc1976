<?xml version="1.0" encoding="UTF-8"?>
<!-- A CAD part: a heated rod in a ceramic sleeve, cooled outside. The STEP file is in mm, and has the two solids and a
     labelled face; `prismfem check` lists the others. With insulated ends, heat flows along the radius alone. -->
<problem version="1" title="A cartridge heater, from a STEP file" unit="°C" length-unit="m">
  <parameter name="q" value="1e6"/>
  <parameter name="a" value="0.005"/>
  <parameter name="b" value="0.015"/>
  <mesh><file path="cartridge-heater.step" scale="0.001" size="0.003"/></mesh>
  <method order="2"/>
  <material region="rod"><diffusivity value="20"/><source value="q"/></material>
  <material region="sleeve"><diffusivity value="2"/></material>
  <boundaries><transfer on="outside" coefficient="500" ambient="20"/></boundaries>
  <results>
    <probe name="centre" z="0.01"/>
    <average name="surface" on="outside"/>
    <flow name="power" on="outside"/>
    <expect result="power" value="q*pi*a^2*0.02" tolerance="1e-3"/>
    <expect result="surface" value="20 + q*a^2/(2*b*500)" tolerance="1e-3"/>
    <expect result="centre" value="20 + q*a^2*(1/(2*b*500) + log(b/a)/(2*2) + 1/(4*20))" tolerance="0.01"/>
  </results>
</problem>
