// An unstructured plan for unstructured.xml: a disc of radius 1 whose triangles shrink towards the rim.
DefineConstant[ size = 0.036 ];
SetFactory("OpenCASCADE");
Disk(1) = {0, 0, 0, 1};
Field[1] = MathEval;
Field[1].F = Sprintf("%g * (1 - 0.5 * (x^2 + y^2))", size);
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
