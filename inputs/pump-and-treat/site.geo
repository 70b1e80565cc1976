// The site in plan, in metres. Groundwater flows from the west to the river in the east.
DefineConstant[size = 50];

Point(1) = {0, 0, 0, size};
Point(2) = {1000, 0, 0, size};
Point(3) = {1000, 600, 0, size};
Point(4) = {0, 600, 0, size};
Point(5) = {160, 270, 0, size / 3};
Point(6) = {220, 270, 0, size / 3};
Point(7) = {220, 330, 0, size / 3};
Point(8) = {160, 330, 0, size / 3};
For first In {1 : 5 : 4}
  For k In {0 : 3}
    Line(first + k) = {first + k, first + (k + 1) % 4};
  EndFor
  Curve Loop(first) = {first : first + 3};
EndFor
Plane Surface(1) = {1, 5};
Plane Surface(2) = {5};

// Finer cells at the wells, which need not lie on nodes.
Point(9) = {450, 270, 0, size / 4};
Point(10) = {450, 330, 0, size / 4};
Point(11) = {750, 300, 0, size / 3};
Point{9 : 11} In Surface{1};

Physical Surface("fields") = {1};
Physical Surface("landfill") = {2};
Physical Curve("west") = {4};
Physical Curve("river") = {2};
Physical Curve("sides") = {1, 3};
