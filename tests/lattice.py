"""The unit cube cut into cells of any type, as a MSH file whose nodes and numbers a test may change."""
import itertools

import numpy

# The cells of one small cube, by corners whose bits are x, y and z; 8 is its centre.
WALL_PYRAMIDS = ["04518", "23768", "02648", "15738"]
CUTS = {
    "hexahedra": ["01324576"],
    "prisms": ["013457", "032476"],
    "tetrahedra": ["0137", "0327", "0267", "0647", "0457", "0517"],
    "pyramids": ["01328", "46758", *WALL_PYRAMIDS],
    "caps": ["0138", "0328", "4758", "4678", *WALL_PYRAMIDS],
    "nothing": [],
}
# The cuts of the quarters, by low and high z and then by low and high x. There is no pyramid of order 2.
MIXTURES = {"all four": [["hexahedra", "prisms"], ["pyramids", "caps"]],
            "no pyramids": [["hexahedra", "prisms"], ["nothing", "tetrahedra"]]}

# By number of corners: the corners that each further node lies amid, in Gmsh's order.
EDGES = {4: "01 12 02 03 23 13", 6: "01 02 03 12 14 25 34 35 45", 8: "01 03 04 12 15 23 26 37 45 47 56 67"}
CENTRES = {4: "", 6: "0134 0235 1245", 8: "0123 0145 0347 1256 2367 4567 01234567"}
GMSH_TYPES = {4: 4, 5: 7, 6: 6, 8: 5, 10: 11, 15: 18, 18: 13, 20: 17, 27: 12}
HALF_STEPS = numpy.array([[2 * (corner >> d & 1) for d in range(3)] for corner in range(8)] + [[1, 1, 1]])


def cell_nodes(corners, degree):
    further = "" if degree == "linear" else EDGES[len(corners)]
    further += " " + CENTRES[len(corners)] if degree == "quadratic" else ""
    return [*corners, *(sum(corners[int(i)] for i in amid) // len(amid) for amid in further.split())]


class Lattice:
    """`degree` is linear, serendipity or quadratic; `warp` bends the inside and keeps the faces flat."""

    def __init__(self, kind, n, degree="linear", warp=0.0):
        numbers, self.cells = {}, []
        for cube in itertools.product(range(n), repeat=3):
            cut = MIXTURES[kind][2 * cube[2] // n][2 * cube[0] // n] if kind in MIXTURES else kind
            for corners in CUTS[cut]:
                nodes = cell_nodes([2 * numpy.array(cube) + HALF_STEPS[int(c)] for c in corners], degree)
                self.cells.append([numbers.setdefault(tuple(node), len(numbers)) for node in nodes])
        x = numpy.array(list(numbers)) / (2 * n)
        self.points = x + warp * x * (1 - x) * numpy.cos(3 * numpy.roll(x, -1, axis=1) + numpy.arange(3))
        self.tags = numpy.arange(1, len(numbers) + 1)

    def shuffle(self, random):
        """Puts nodes and cells in another order, with gaps among the node numbers."""
        self.tags = 3 * random.permutation(self.tags)
        self.cells = [self.cells[i] for i in random.permutation(len(self.cells))]

    def msh(self):
        nodes = [f"{self.tags[i]} {' '.join(map(str, self.points[i]))}" for i in numpy.argsort(self.tags)]
        cells = [f"{number} {GMSH_TYPES[len(cell)]} 2 1 1 {' '.join(map(str, self.tags[cell]))}"
                 for number, cell in enumerate(self.cells, 1)]
        return "\n".join(["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$Nodes", str(len(nodes)), *nodes,
                          "$EndNodes", "$Elements", str(len(cells)), *cells, "$EndElements", ""])
