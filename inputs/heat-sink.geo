// A round heat sink in millimetres: a copper core in an aluminium ring with swept, tapered fins.
DefineConstant[h = 1.6, fins = 14, layers = 12];
core = 9; root = 14; tip = 40; height = 30; sweep = 0.55;

Mesh.MeshSizeMax = h;
Point(1) = {0, 0, 0};
For i In {0:2}
  Point(2 + i) = {core*Cos(2*Pi*i/3), core*Sin(2*Pi*i/3), 0};
EndFor
For i In {0:2}
  Circle(1 + i) = {2 + i, 1, 2 + (i + 1) % 3};
EndFor

// Each fin has eight points: four out along one flank, and four back along the other.
For f In {0:fins - 1}
  For k In {0:7}
    s = (k < 4 ? k : 7 - k)/3;
    r = root + s*(tip - root);
    angle = 2*Pi*f/fins + sweep*s^1.5 + (k < 4 ? -1 : 1)*(1.9 - 0.9*s)/r;
    Point(10 + 8*f + k) = {r*Cos(angle), r*Sin(angle), 0};
  EndFor
EndFor
For f In {0:fins - 1}
  p = 10 + 8*f;
  Spline(10 + 4*f) = {p:p + 3};
  Line(11 + 4*f) = {p + 3, p + 4};
  Spline(12 + 4*f) = {p + 4:p + 7};
  Circle(13 + 4*f) = {p + 7, 1, 10 + 8*((f + 1) % fins)};
EndFor

Curve Loop(1) = {1:3};
Curve Loop(2) = {10:9 + 4*fins};
Plane Surface(1) = {1};
Plane Surface(2) = {2, 1};
plug[] = Extrude {0, 0, height} {Surface{1}; Layers{layers}; Recombine;};
ring[] = Extrude {0, 0, height} {Surface{2}; Layers{layers}; Recombine;};

Physical Volume("copper") = {plug[1]};
Physical Volume("aluminium") = {ring[1]};
Physical Surface("chip") = {1};
Physical Surface("fins") = {ring[{2:1 + 4*fins}]};
Physical Surface("top") = {plug[0], ring[0]};
