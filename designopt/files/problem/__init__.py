"""From a problem's checked keys to a `Problem`."""
