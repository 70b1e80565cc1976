<!-- version-1.bin is this problem's checkpoint at t = 1, and every release must resume from it: never remake it.
     The problem uses many features so that a change to any part of its identity shows. -->
<problem version="1">
  <parameter name="end" value="1"/>
  <table name="rate" path="rate.csv" interpolation="step"/>
  <field name="q" problem="flow.xml" view="flux"/>
  <mesh><box nx="3" ny="2" nz="2"/></mesh>
  <material>
    <capacity value="2"/>
    <diffusivity value="1 + x^2"/>
    <velocity x="q_x/q_through"/>
    <reaction value="0.1"/>
  </material>
  <material where="z > 0.5 and not y &lt; 0.5"><source total="rate(t)"/></material>
  <well name="well" x="0.5" y="0.5" z1="1" weight="1 + z" rate="0.1" value="exp(-t)"/>
  <point-source x="0.2" y="0.3" z="0.4" rate="if(t &lt;= 0.5, sin(pi*t), -0.1)"/>
  <boundaries>
    <inflow on="xmin" value="1"/>
    <fixed on="zmin" value="max(0, y - t)"/>
    <flux on="zmax" total="2"/>
    <transfer on="xmax" coefficient="3" ambient="0.5"/>
    <periodic on="ymin" with="ymax"/>
  </boundaries>
  <initial value="x"/>
  <time end="end" step="0.1"/>
  <results>
    <probe name="probe" x="0.5" y="0.4" z="0.9" value="dx(u)" over="min"/>
    <integral name="integral" over="integral"/>
    <average name="average" well="well"/>
    <minimum name="minimum" on="zmax"/>
    <maximum name="maximum" over="max"/>
    <flow name="flow" on="xmax" part="diffusive" over="integral"/>
    <error name="error" exact="z" norm="H1"/>
    <derived name="derived" value="maximum - minimum"/>
  </results>
  <output every="0.5"><vtu/></output>
</problem>
