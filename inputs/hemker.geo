// A channel with the unit disc cut out of it, and a section across the upper half of the wake.
SetFactory("OpenCASCADE");
Rectangle(1) = {-3, -3, 0, 12, 6};
Disk(2) = {0, 0, 0, 1};
BooleanDifference(3) = {Surface{1}; Delete;}{Surface{2}; Delete;};
Point(100) = {4, 0.5, 0}; Point(101) = {4, 1.5, 0}; Line(100) = {100, 101};
Curve{100} In Surface{3};
Physical Curve("inlet") = Curve In BoundingBox{-3.1, -3.1, -1, -2.9, 3.1, 1};
Physical Curve("disc") = Curve In BoundingBox{-1.1, -1.1, -1, 1.1, 1.1, 1};
Physical Curve("section") = {100};
Mesh.MeshSizeMax = 0.5;
