_about_: Every default algorithm on nine built-in datasets, ready for `compare`
dataset: [iris, wine, wdbc, digits, blobs, anisotropic, unequal_density, moons, circles]
scaler: standard
