"""The choices that single moves are slow to change: visits, occasions and the samples' shares."""
