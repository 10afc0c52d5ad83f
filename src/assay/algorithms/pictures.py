"""Colour and edge features of a picture."""

import numpy as np
from numpy.typing import NDArray

_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")
_EDGES = ("vertical", "rising", "horizontal", "falling")
FEATURES = (
    *("red", "green", "blue", "brightness", "contrast", "saturation"),
    *(f"hue_{hue}" for hue in _HUES),
    *("edges", *(f"edges_{way}" for way in _EDGES)),
)


def picture_features(pixels: NDArray[np.float64]) -> list[float]:
    """The `FEATURES` of rows × columns × RGB from 0 to 1. Hues and edges are shares of all pixels."""
    red, green, blue = pixels.transpose(2, 0, 1)
    grey = 0.299 * red + 0.587 * green + 0.114 * blue
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    hue = np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue)[chroma > 0.1]
    hues = np.bincount(np.rint(hue * 3 / np.pi).astype(int) % 6, minlength=6) / grey.size

    padded = np.pad(grey, 1, mode="edge")
    across, down = padded[:, 2:] - padded[:, :-2], padded[2:] - padded[:-2]
    across, down = across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]  # Sobel
    slope = np.arctan2(down, across)[np.hypot(across, down) > 0.4]
    edges = np.bincount(np.rint(slope * 4 / np.pi).astype(int) % 4, minlength=4) / grey.size
    colours = [red.mean(), green.mean(), blue.mean(), grey.mean(), grey.std(), chroma.mean()]
    return [float(value) for value in (*colours, *hues, edges.sum(), *edges)]
