SOL 153
CEND
begin bulk
$ A tetrahedron of volume 1, in each form of field and number.
GRID*   1                               0.              0.              *A
*A      -1.+0
GRID	2		20.-1	0.	-1.
grid,3,0,,1.D0,-.1E1
GRID           4              0.      0.      2. $ the top
CTETRA* 8               5               1               2
*       3               4
PSOLID,5,1
ENDDATA
