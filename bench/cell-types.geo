// A unit cube of 2 n^3 prisms (kind 0), n^3 hexahedra (1) or 6 n^3 tetrahedra (2).
DefineConstant[ n = 20, kind = 0 ];
Point(1) = {0, 0, 0};
edge[] = Extrude {1, 0, 0} { Point{1}; Layers{n}; };
base[] = Extrude {0, 1, 0} { Curve{edge[1]}; Layers{n}; Recombine kind == 1; };
Extrude {0, 0, 1} { Surface{base[1]}; Layers{n}; Recombine kind != 2; }
