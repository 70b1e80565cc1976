<?xml version="1.0" encoding="UTF-8"?>
<!-- ISO 10211, case 4: a steel bar pierces a layer of insulation, with 0 outside and 1 inside. The standard asks for a heat
     flow of 0.540 W to 1%, and for 0.805 to 0.005 as the highest temperature outside. The script has no grading: <adapt>
     finds the edges where the bar meets the insulation. -->
<problem version="1" title="ISO 10211 case 4: a thermal bridge" unit="°C" length-unit="m">
  <parameter name="tolerance" value="0.05"/>
  <parameter name="is_outside" value="z &lt; 1e-6"/>
  <mesh><file path="thermal-bridge.geo"/></mesh>
  <adapt tolerance="tolerance"/>
  <method order="2"/>
  <material region="insulation"><diffusivity value="0.1"/></material>
  <material region="bar"><diffusivity value="50"/></material>
  <boundaries>
    <transfer where="is_outside" coefficient="10" ambient="0"/>
    <transfer where="z > 0.2 - 1e-6" coefficient="10" ambient="1"/>
  </boundaries>
  <results>
    <flow name="loss" where="is_outside"/>
    <maximum name="warmest" on="*" where="is_outside"/>
    <expect result="loss" value="0.540" tolerance="0.0054"/>
    <expect result="warmest" value="0.805" tolerance="0.005"/>
  </results>
</problem>
