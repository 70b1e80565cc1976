"""Reading the program's pictures back into numbers."""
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
