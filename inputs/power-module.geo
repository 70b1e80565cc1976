// The plan of a power module of 20 mm by 20 mm, with a chip of 4 mm by 4 mm in one corner. The cells grow away from the chip.
DefineConstant[h = 1.2];

Point(1) = {0, 0, 0, h};
Point(2) = {4, 0, 0, h/2};
Point(3) = {4, 4, 0, h/2};
Point(4) = {0, 4, 0, h};
Point(5) = {20, 0, 0, 5*h};
Point(6) = {20, 20, 0, 7*h};
Point(7) = {0, 20, 0, 5*h};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Line(4) = {4, 1};
Line(5) = {2, 5};
Line(6) = {5, 6};
Line(7) = {6, 7};
Line(8) = {7, 4};
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Curve Loop(2) = {5:8, -3, -2};
Plane Surface(2) = {2};

Physical Surface("chip") = {1};
Physical Surface("rest") = {2};
