"""Small unstructured grids, and a writer of .vtu files that shares no code with VTK or with the program."""
import base64
import itertools
import zlib

import numpy as np

CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


class Grid:
    """`cells` is a list of VTK's type and the points. The data are arrays by name."""

    def __init__(self, points, cells):
        self.points, self.cells = np.array(points, float), cells
        self.point_data, self.cell_data = {}, {}

    def centres(self):
        return np.array([self.points[list(points)].mean(axis=0) for _, points in self.cells])

    def sample(self, name, function, per_cell=False):
        """Adds an array of a function of x, y and z."""
        data, places = (self.cell_data, self.centres()) if per_cell else (self.point_data, self.points)
        data[name] = np.array([function(*place) for place in places])
        return self

    def part(self, kept):
        """The cells at whose centres a function is true, with their points alone."""
        chosen = [k for k, centre in enumerate(self.centres()) if kept(*centre)]
        used = sorted({point for k in chosen for point in self.cells[k][1]})
        number = {point: k for k, point in enumerate(used)}
        part = Grid(self.points[used],
                    [(self.cells[k][0], [number[p] for p in self.cells[k][1]]) for k in chosen])
        part.point_data = {name: values[used] for name, values in self.point_data.items()}
        part.cell_data = {name: values[chosen] for name, values in self.cell_data.items()}
        return part

    def triangulated(self):
        """Each quadrilateral as two triangles, without data."""
        return Grid(self.points, [(5, [p[0], *p[k:k + 2]]) for _, p in self.cells for k in (1, 2)])

    def exploded(self):
        """Each cell with points of its own."""
        used, counter = [point for _, points in self.cells for point in points], itertools.count()
        loose = Grid(self.points[used],
                     [(kind, [next(counter) for _ in points]) for kind, points in self.cells])
        loose.point_data = {name: values[used] for name, values in self.point_data.items()}
        loose.cell_data = self.cell_data
        return loose


def lattice(*counts, place=lambda *x: x):
    """Lines, quadrilaterals or hexahedra in the unit cube, whose points `place` then moves."""
    dimension, shape = len(counts), [count + 1 for count in counts]
    points = [place(*[i / n for i, n in zip(index, counts)], *[0] * (3 - dimension))
              for index in np.ndindex(*shape)]
    return Grid(points, [((3, 9, 12)[dimension - 1],
                          [int(np.ravel_multi_index(np.add(index, corner[:dimension]), shape))
                           for corner in CORNERS[:2 ** dimension]]) for index in np.ndindex(*counts)])


def vtu(*pieces, form="ascii", compressed=False, header="UInt32", order="<", together=False, real="f8"):
    """The bytes of a file. `form` is ascii, binary, or one of the appended raw and base64."""
    appended = bytearray()

    def encode(data):
        blocks = [data]
        if compressed:
            blocks = [zlib.compress(data[k:k + 4096], 9) for k in range(0, len(data), 4096)]
        sizes = [len(blocks), 4096, len(data) % 4096] * compressed + [len(block) for block in blocks]
        parts = [np.array(sizes, order + ("u4" if header == "UInt32" else "u8")).tobytes(), b"".join(blocks)]
        if form == "raw":
            return b"".join(parts)
        return base64.b64encode(b"".join(parts)) if together else b"".join(map(base64.b64encode, parts))

    def array(name, values):
        values = np.asarray(values)
        values = values.astype(order + (real if values.dtype.kind == "f" else values.dtype.str[1:]))
        kind = {"f": "Float", "i": "Int", "u": "UInt"}[values.dtype.kind] + str(8 * values.itemsize)
        start = f'<DataArray type="{kind}" Name="{name}" NumberOfComponents="{values[0].size}"'
        if form in ("ascii", "binary"):
            text = " ".join(map(str, values.flat)) if form == "ascii" else encode(values.tobytes()).decode()
            return f'{start} format="{form}">\n{text}\n</DataArray>\n'
        offset = len(appended)
        appended.extend(encode(values.tobytes()))
        return f'{start} format="appended" offset="{offset}"/>\n'

    text = (f'<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="1.0" header_type="{header}" '
            f'byte_order="{"Little" if order == "<" else "Big"}Endian"'
            + ' compressor="vtkZLibDataCompressor"' * compressed + ">\n<UnstructuredGrid>\n")
    for grid in pieces:
        cells = {"connectivity": np.array([point for _, points in grid.cells for point in points], "i4"),
                 "offsets": np.cumsum([len(points) for _, points in grid.cells]),
                 "types": np.array([kind for kind, _ in grid.cells], "u1")}
        text += f'<Piece NumberOfPoints="{len(grid.points)}" NumberOfCells="{len(grid.cells)}">\n'
        for section, arrays in (("Points", {"Points": grid.points}), ("Cells", cells),
                                ("PointData", grid.point_data), ("CellData", grid.cell_data)):
            text += f"<{section}>\n{''.join(array(*item) for item in arrays.items())}</{section}>\n"
        text += "</Piece>\n"
    ending = f'<AppendedData encoding="{form}">\n_'.encode() + appended + b"\n</AppendedData>\n"
    return f"{text}</UnstructuredGrid>\n".encode() + ending * bool(appended) + b"</VTKFile>\n"


def pvtu(*names):
    pieces = "".join(f'<Piece Source="{name}"/>\n' for name in names)
    return f'<VTKFile type="PUnstructuredGrid"><PUnstructuredGrid>\n{pieces}</PUnstructuredGrid></VTKFile>\n'
