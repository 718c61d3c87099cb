"""A drawing surface in a task's own units."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

INK, PALE, AGENT, GOOD, BAD = "#222222", "#DDDDDD", "#0072B2", "#009E73", "#D55E00"
PIXELS = 600  # along the longer side; pictures are shrunk afterwards, which smooths them
Colour = str | tuple[int, ...] | None


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.unit = PIXELS / max(width, height)
        size = (round(width * self.unit), max(round(height * self.unit), 1))
        self.image = Image.new("RGB", size, "white")
        self.pen = ImageDraw.Draw(self.image)

    @classmethod
    def of_grid(cls, colours: np.ndarray) -> "Canvas":
        canvas, cells = cls(*colours.shape[1::-1]), Image.fromarray(colours.astype(np.uint8))
        canvas.image.paste(cells.resize(canvas.image.size, Image.Resampling.NEAREST))
        return canvas

    def _scaled(self, *values: float) -> list[float]:
        return [float(value) * self.unit for value in values]

    def cell(self, x: float, y: float, fill: Colour, edge: Colour = None, side: float = 1) -> None:
        self.pen.rectangle(self._scaled(x, y, x + side, y + side), fill, edge, 2)

    def disc(self, x: float, y: float, radius: float, fill: Colour, edge: Colour = None) -> None:
        self.pen.ellipse(
            self._scaled(x - radius, y - radius, x + radius, y + radius), fill, edge, 5
        )

    def polygon(self, corners: list[Any], fill: Colour) -> None:
        self.pen.polygon([tuple(self._scaled(*corner)) for corner in corners], fill)

    def line(self, start: Any, end: Any, colour: Colour = INK) -> None:
        self.pen.line(self._scaled(*start, *end), colour, 5)

    def text(self, x: float, y: float, text: str, colour: Colour = INK) -> None:
        place = (x * self.unit, y * self.unit)
        self.pen.text(place, text, colour, ImageFont.load_default(36), "mm")
