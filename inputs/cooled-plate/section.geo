// The plate in cross-section, in millimetres: 40 wide and 6 thick, with two ducts, and the chips' row on top.
// The problem files sweep it along z.
SetFactory("OpenCASCADE");
DefineConstant[size = 1];

Rectangle(1) = {0, 0, 0, 40, 6};
Rectangle(2) = {8, 2, 0, 8, 2};
Rectangle(3) = {24, 2, 0, 8, 2};
Rectangle(4) = {12, 6, 0, 16, 1};
BooleanFragments{Surface{1 : 4}; Delete;}{}
MeshSize{PointsOf{Surface{:};}} = 1.5 * size;
MeshSize{PointsOf{Surface{2, 3};}} = 0.45 * size;

Physical Surface("metal") = {5};
Physical Surface("water") = {2, 3};
Physical Surface("row") = {4};
