// A steel bar through a layer of insulation, and on into the warm room.
SetFactory("OpenCASCADE");
Box(1) = {-0.5, -0.5, 0, 1, 1, 0.2};
Box(2) = {-0.05, -0.025, 0, 0.1, 0.05, 0.6};
BooleanFragments{Volume{1, 2}; Delete;}{}
bar[] = Volume In BoundingBox{-0.06, -0.03, -1, 0.06, 0.03, 1};
Physical Volume("bar") = bar[];
insulation[] = Volume{:};
insulation[] -= bar[];
Physical Volume("insulation") = insulation[];
Mesh.MeshSizeMax = 0.2;
