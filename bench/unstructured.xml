<?xml version="1.0" encoding="UTF-8"?>
<!-- Nothing regular: unstructured triangles, warped and graded layers, and a swirling formula velocity. -->
<problem version="1" title="Unstructured">
  <parameter name="size" value="0.036"/>
  <parameter name="layers" value="69"/>
  <mesh>
    <extrude path="disc.geo" pass="size" bottom="0.1 * sin(3 * x) * cos(2 * y)">
      <layer name="body" top="1 + 0.2 * x * y" cells="layers" grading="1.01"/>
    </extrude>
  </mesh>
  <material>
    <diffusivity value="1e-3"/>
    <velocity x="-y * (1 + z) / 4" y="x * (1 + z) / 4" z="1.2 - x^2 - y^2"/>
    <source value="1"/>
  </material>
  <boundaries><fixed on="*" value="0"/></boundaries>
  <results><integral name="total" value="u"/></results>
</problem>
