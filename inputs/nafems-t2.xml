<?xml version="1.0" encoding="UTF-8"?>
<!-- NAFEMS T2: a bar held at 1000 K at one end radiates from the other. Published: 927.0 K at the radiating end.
     The temperature is linear, so the exact 927.0076 is the root of k (1000 - u)/L = emissivity sigma (u^4 - 300^4). -->
<problem version="1" title="NAFEMS T2: conduction with radiation" unit="K" length-unit="m">
  <parameter name="emissivity" value="0.98"/>
  <parameter name="sigma" value="5.67e-8"/>
  <mesh geometry="line"><box x1="0.1" nx="10"/></mesh>
  <material><diffusivity value="55.6"/></material>
  <boundaries>
    <fixed on="xmin" value="1000"/>
    <flux on="xmax" value="emissivity*sigma*(300^4 - u^4)"/>
  </boundaries>
  <results>
    <probe name="tip" x="0.1"/>
    <expect result="tip" value="927.0076" tolerance="1e-4"/>
  </results>
</problem>
