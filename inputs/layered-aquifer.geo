// The plan of a catchment of 2 km by 1.2 km, in UTM metres, with a river for its western edge.
DefineConstant[h = 70];
east = 615850; north = 5846925;

Point(1) = {east, north, 0, h};
Point(2) = {east + 2000, north + 100, 0, h};
Point(3) = {east + 1900, north + 1200, 0, h};
Point(4) = {east + 100, north + 1150, 0, h};
Point(5) = {east + 220, north + 750, 0, h};
Point(6) = {east - 40, north + 380, 0, h};
Point(7) = {east + 1200, north + 600, 0, h/6}; // the well
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Spline(4) = {4, 5, 6, 1};
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Point{7} In Surface{1};

Physical Surface("catchment") = {1};
Physical Curve("river") = {4};
Physical Curve("divide") = {1:3};
