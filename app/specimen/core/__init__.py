"""What every other package builds on: errors, randomness, parameters, geometry, image files and assets."""
