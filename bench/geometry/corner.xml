<!-- The singularity r^(2/3) at a re-entrant corner. The square of its energy norm is 1.836227. -->
<problem version="1" title="corner">
  <parameter name="order" value="1"/>
  <parameter name="tolerance" value="0.01"/>
  <parameter name="exact" value="(x^2 + y^2)^(1/3)*cos(2/3*atan2(x + y, y - x))"/>
  <mesh geometry="plane"><file path="corner.geo"/></mesh>
  <adapt tolerance="tolerance"/>
  <method order="order"/>
  <material><diffusivity value="1"/></material>
  <boundaries><fixed on="*" value="exact"/></boundaries>
  <results>
    <error name="absolute" exact="exact" norm="H1"/>
    <derived name="error" value="absolute/sqrt(1.836227)"/>
  </results>
</problem>
