"""Reading the program's pictures back into numbers."""
import base64
import html
import re

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkPNGReader


def read_png(path):
    """Pixels as [row from the top][column][channel]."""
    reader = vtkPNGReader()
    reader.SetFileName(str(path))
    reader.Update()
    width, height, _ = reader.GetOutput().GetDimensions()
    pixels = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars())
    return pixels.reshape(height, width, -1)[::-1].astype(int)


def lightness(pixels):
    """OKLab's L, from its definition."""
    level = pixels[..., :3] / 255
    light = np.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    cones = light @ np.array([[0.4122215, 0.5363325, 0.0514460], [0.2119035, 0.6806995, 0.1073970],
                              [0.0883025, 0.2817188, 0.6299787]]).T
    return np.cbrt(cones) @ [0.2104543, 0.7936178, -0.0040720]


def coloured_boxes(pixels):
    """The plot and the colour bar of a figure: the two rectangles that hold anything but grey."""
    coloured = np.ptp(pixels[..., :3], axis=2) > 40
    rows = np.flatnonzero(coloured.sum(axis=1) > 300)
    columns = np.flatnonzero(coloured[rows].sum(axis=0) > 100)
    return [pixels[rows[0]:rows[-1] + 1, run[0]:run[-1] + 1]
            for run in np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)]


def pixel_centres(pixels):
    """How far across and up each pixel is, from 0 to 1."""
    height, width = pixels.shape[:2]
    return np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)


class Figure:
    """One <figure> of a page. `images` are their pixels, and `boxes` their left, top, width and height."""

    def __init__(self, markup, folder):
        self.markup = markup
        self.title = html.unescape(re.search("<figcaption>(.*?)<", markup)[1])
        self.texts = [html.unescape(text) for text in re.findall("<(?:text|p) [^>]*>([^<]+)<", markup)]
        self.boxes, self.images = [], []
        pattern = "<image[^>]* x='(.*?)' y='(.*?)' width='(.*?)' height='(.*?)'[^>]*base64,(.*?)'"
        for *box, code in re.findall(pattern, markup):
            (folder / "image.png").write_bytes(base64.b64decode(code))
            self.images.append(read_png(folder / "image.png"))
            self.boxes.append(np.array(box, float))
        self.bar = next((image[0, :, :3] for image in self.images if len(image) == 1), None)
        self.images = [image for image in self.images if len(image) > 1]

    def positions(self, image):
        """Where on the colour bar each pixel is, from 0 to 1. Shading darkens a colour, but keeps its hue."""
        def hues(colours):
            return colours / np.maximum(np.linalg.norm(colours, axis=-1, keepdims=True), 1)

        colours, which, counts = np.unique(self.bar, axis=0, return_inverse=True, return_counts=True)
        middles = np.bincount(which.ravel(), np.arange(len(self.bar)) + 0.5) / counts / len(self.bar)
        bands = counts > 2  # the others are contour lines
        return middles[bands][(hues(image[..., :3]) @ hues(colours[bands]).T).argmax(axis=-1)]

    def strokes(self, kind):
        """The polylines of a class, in shares of the image from its bottom left; of a symbol, its centre."""
        left, top, width, height = self.boxes[0]
        paths = "".join(re.findall(f"<g class='{kind}'><path class='under' d='(M[^'m]*)", self.markup))
        return [(np.array(re.findall(r"[-\d.]+", line), float).reshape(-1, 2) - (left, top + height))
                / (width, -height) for line in paths.split("M")[1:]]


def solution_figures(path):
    section = path.read_text(encoding="utf-8").split("<h2>")[1]
    return [Figure(markup, path.parent) for markup in re.findall("<figure>.*?</figure>", section, re.S)]
