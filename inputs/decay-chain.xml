<?xml version="1.0" encoding="UTF-8"?>
<!-- Four solvents in a column of sand: each decays into the next, and each is retarded differently. No equation depends
     on a later one, so each step solves them in turn. The expected values are from a separate solver, refined until they
     settled. -->
<problem version="1" title="A decay chain of four species">
  <parameter name="n" value="400"/>
  <parameter name="q" value="0.1"/>
  <mesh geometry="line"><box x1="400" nx="n"/></mesh>
  <equation name="pce">
    <material>
      <capacity value="2.9"/><velocity x="q/2.9"/><dispersivity longitudinal="5"/>
      <reaction value="0.005"/>
    </material>
    <boundaries><fixed on="xmin" value="100"/></boundaries>
  </equation>
  <equation name="tce">
    <material>
      <capacity value="2.8"/><velocity x="q/2.8"/><dispersivity longitudinal="5"/>
      <reaction value="0.003"/><source value="0.792*0.005*pce"/>
    </material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>
  </equation>
  <equation name="dce">
    <material>
      <capacity value="1.4"/><velocity x="q/1.4"/><dispersivity longitudinal="5"/>
      <reaction value="0.002"/><source value="0.738*0.003*tce"/>
    </material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>
  </equation>
  <equation name="vc">
    <material>
      <capacity value="1.1"/><velocity x="q/1.1"/><dispersivity longitudinal="5"/>
      <reaction value="0.001"/><source value="0.645*0.002*dce"/>
    </material>
    <boundaries><fixed on="xmin" value="0"/></boundaries>
  </equation>
  <time end="1000" step="5"/>
  <results>
    <probe name="pce_at_50" x="50" value="pce"/>
    <probe name="tce_at_50" x="50" value="tce"/>
    <probe name="dce_at_50" x="50" value="dce"/>
    <probe name="vc_at_50" x="50" value="vc"/>
    <expect result="pce_at_50" value="6.882" tolerance="0.01"/>
    <expect result="tce_at_50" value="9.933" tolerance="0.01"/>
    <expect result="dce_at_50" value="7.579" tolerance="0.01"/>
    <expect result="vc_at_50" value="2.345" tolerance="0.005"/>
  </results>
  <output every="250"/>
</problem>
