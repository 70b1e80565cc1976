// A square without its lower right quarter.
xs[] = {0, 1, 1, -1, -1, 0};
ys[] = {0, 0, 1, 1, -1, -1};
For i In {1:6}
  Point(i) = {xs[i - 1], ys[i - 1], 0, 0.4};
EndFor
For i In {1:6}
  Line(i) = {i, i % 6 + 1};
EndFor
Curve Loop(1) = {1:6};
Plane Surface(1) = {1};
