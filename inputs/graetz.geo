// A pipe of diameter 1 in four lengths, with a named section at the end of each.
DefineConstant[h = 0.1, layers = 6];

Point(1) = {0, 0, 0, h};
For i In {0:3}
  Point(2 + i) = {Cos(i*Pi/2)/2, Sin(i*Pi/2)/2, 0, 0.7*h};
EndFor
For i In {0:3}
  Circle(1 + i) = {2 + i, 1, 2 + (i + 1) % 4};
EndFor
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Point{1} In Surface{1};

// The cells shorten towards the inlet, where the wall layer begins.
For i In {1:layers}
  ones[i - 1] = 1;
  ends[i - 1] = (i/layers)^3;
EndFor
a[] = Extrude {0, 0, 10} {Surface{1}; Layers{ones[], ends[]}; Recombine;};
b[] = Extrude {0, 0, 40} {Surface{a[0]}; Layers{layers}; Recombine;};
c[] = Extrude {0, 0, 50} {Surface{b[0]}; Layers{layers}; Recombine;};
d[] = Extrude {0, 0, 100} {Surface{c[0]}; Layers{2*layers}; Recombine;};

Physical Volume("fluid") = {a[1], b[1], c[1], d[1]};
Physical Surface("wall") = {a[{2:5}], b[{2:5}], c[{2:5}], d[{2:5}]};
Physical Surface("inlet") = {1};
Physical Surface("z10") = {a[0]};
Physical Surface("z50") = {b[0]};
Physical Surface("z100") = {c[0]};
Physical Surface("outlet") = {d[0]};
