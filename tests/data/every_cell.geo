// Prisms in (0,1) x (0,1) x (0,1), hexahedra beside them and tetrahedra above them.
// At order 1 the space above the hexahedra is filled too, which takes pyramids.
DefineConstant[order = 1, incomplete = 0];
Point(1) = {0, 0, 0, 0.6}; Point(2) = {1, 0, 0, 0.6}; Point(3) = {2, 0, 0, 0.6};
Point(4) = {0, 1, 0, 0.6}; Point(5) = {1, 1, 0, 0.6}; Point(6) = {2, 1, 0, 0.6};
Line(1) = {1, 2}; Line(2) = {2, 5}; Line(3) = {5, 4}; Line(4) = {4, 1};
Line(5) = {2, 3}; Line(6) = {3, 6}; Line(7) = {6, 5};
Curve Loop(1) = {1, 2, 3, 4}; Plane Surface(1) = {1};
Curve Loop(2) = {5, 6, 7, -2}; Plane Surface(2) = {2};
Transfinite Curve{1:7} = 3; Transfinite Surface{2}; Recombine Surface{2};
left[] = Extrude {0, 0, 1} { Surface{1}; Layers{2}; Recombine; };
right[] = Extrude {0, 0, 1} { Surface{2}; Layers{2}; Recombine; };
above[] = Extrude {0, 0, 1} { Surface{left[0]}; };
Physical Volume("swept", 7) = {left[1], right[1]};
Physical Volume("free", 9) = {above[1]};
Physical Surface("base", 3) = {1, 2};
If (order == 1)
  rest[] = Extrude {0, 0, 1} { Surface{right[0]}; };
  Physical Volume("free", 9) += {rest[1]};
EndIf
Mesh.ElementOrder = order;
Mesh.SecondOrderIncomplete = incomplete;
