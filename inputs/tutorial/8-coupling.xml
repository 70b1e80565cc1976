<?xml version="1.0" encoding="UTF-8"?>
<!-- Two rods lie side by side, with their ends at 0. Rod a is heated, and passes g (a - b) to rod b.
     The sum a + b does not feel the exchange, and is f/8 in the middle. -->
<problem version="1" title="Lesson 8: two rods">
  <parameter name="n" value="2"/>
  <parameter name="f" value="24"/>
  <parameter name="g" value="12"/>
  <mesh geometry="line"><box nx="n"/></mesh>
  <equation name="a">
    <material>
      <diffusivity value="1"/>
      <reaction value="g"/>
      <source value="f + g*b"/>
    </material>
    <boundaries><fixed on="*" value="0"/></boundaries>
  </equation>
  <equation name="b">
    <material>
      <diffusivity value="1"/>
      <reaction value="g"/>
      <source value="g*a"/>
    </material>
    <boundaries><fixed on="*" value="0"/></boundaries>
  </equation>
  <results>
    <probe name="a_middle" x="0.5" value="a"/>
    <probe name="b_middle" x="0.5" value="b"/>
    <derived name="both" value="a_middle + b_middle"/>
    <expect result="both" value="f/8" tolerance="1e-6"/>
  </results>
  <output>
    <line x1="1"/>
    <report/>
  </output>
</problem>
