// The unit cube as 2 n^3 six-node prisms: a structured triangulation of the base, swept along z.
DefineConstant[ n = 73 ];

For i In {0:3}
  Point(i + 1) = {i == 1 || i == 2, i >= 2, 0};
EndFor
For i In {1:4}
  Line(i) = {i, i % 4 + 1};
EndFor
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Transfinite Curve{1:4} = n + 1;
Transfinite Surface{1};
swept[] = Extrude {0, 0, 1} { Surface{1}; Layers{n}; Recombine; };

Physical Surface("walls", 1) = {1, swept[0], swept[{2:5}]};
Physical Volume("cube", 2) = {swept[1]};
