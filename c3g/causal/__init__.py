"""Features: their kinds, grids and distances, and what an intervention does to them."""
