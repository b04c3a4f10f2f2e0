"""Each class's colour, the same on every map and in every file."""

import colorsys

# Dark and light alternate, so that the first few stay apart in greyscale and under colour
# blindness. Past those it is the markers' shapes that tell classes apart.
_COLOURS = (
    *("#0b4a85", "#f0a020", "#1b8a5a", "#f2a0c4", "#6a2c91", "#6cc4ee"),
    *("#b3261e", "#e8dc3c", "#6b4420", "#9fd356", "#333333", "#b9a2e8"),
)
_GOLDEN = 0.618034  # a step round the hues that never comes back to one


def colour(index: int) -> str:
    """A class's colour as #rrggbb. Index 0 is T1."""
    if index < len(_COLOURS):
        return _COLOURS[index]
    shades = colorsys.hls_to_rgb(index * _GOLDEN % 1, (0.3, 0.68, 0.48)[index % 3], 0.65)
    return "#" + bytes(round(255 * shade) for shade in shades).hex()
