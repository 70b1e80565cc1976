// The plan of the site in UTM metres, with a river for its western edge.
DefineConstant[h = 30];
east = 412000; north = 5318000;

Point(1) = {east, north, 0, h};
Point(2) = {east + 1000, north + 20, 0, h};
Point(3) = {east + 980, north + 420, 0, h};
Point(4) = {east + 800, north + 600, 0, h};
Point(5) = {east + 40, north + 590, 0, h};
Point(6) = {east + 90, north + 300, 0, h};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Line(4) = {4, 5};
Spline(5) = {5, 6, 1};
Curve Loop(1) = {1:5};
Plane Surface(1) = {1};

Physical Surface("site") = {1};
Physical Curve("river") = {5};
