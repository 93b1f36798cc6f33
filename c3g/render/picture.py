"""A figure that a notebook shows even where pyplot was never imported."""

from io import BytesIO

from matplotlib.figure import Figure


class Picture(Figure):
    def png(self, dpi: int) -> bytes:
        file = BytesIO()
        self.savefig(file, format="png", dpi=dpi, metadata={"Software": None})
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png(100)
