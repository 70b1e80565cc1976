<problem title="Plume">
  <parameter name="k" value="n*head_level + rate(t)"/>
  <parameter name="n" value="3"/>
  <table name="rate" path="curve.csv" interpolation="step"/>
  <table name="clay" path="surface.csv"/>
  <field name="head" problem="head.xml" view="flux" pass="n"/>
  <field name="old" path="old.msh"/>
  <mesh>
    <extrude path="plan.geo" scale="0.001" pass="n" bottom="-1">
      <layer name="clay" top="clay(x, y)" cells="n" grading="1.2"/>
    </extrude>
  </mesh>
  <compute device="cpu" memory="svm" assembly="host" precision="double"/>
  <method stabilization="bounded"/>
  <solver tolerance="1e-9" options="-ksp_type gmres -ksp_monitor"/>
  <time start="0" end="10" step="1" scheme="euler" tolerance="1e-3"/>
  <initial value="old"/>
  <material region="clay" where="x &lt; 1">
    <capacity value="0.3"/>
    <reaction value="u"/>
    <diffusivity value="k"/>
    <dispersivity longitudinal="1" transverse="0.1" vertical="0.01"/>
    <velocity x="head_x" y="head_y" z="dz(old)"/>
    <source total="t"/>
  </material>
  <well name="w" x="0" y="0" z="0" z1="1" weight="z" rate="-1" value="0"/>
  <boundaries>
    <flux on="wall" from="clay" total="1"/>
    <transfer where="normal_z > 0" coefficient="2" ambient="1"/>
    <inflow on="*" value="1"/>
  </boundaries>
  <results>
    <integral name="mass" value="u" region="clay" over="max"/>
    <average name="pumped" well="w"/>
    <minimum name="low"/>
    <maximum name="steepest" value="dx(u)" on="wall"/>
    <flow name="lost" on="*" part="advective" over="integral"/>
    <derived name="share" value="lost*mass"/>
    <expect result="share" min="0" max="1"/>
    <expect result="low" value="0" tolerance="1e-6"/>
  </results>
  <output every="5">
    <vtu path="a.vtu" wedge-order="mirrored"/>
    <msh/>
    <line x1="1" points="5"/>
    <slice z="0"/>
    <matrix/>
    <report/>
  </output>
</problem>
