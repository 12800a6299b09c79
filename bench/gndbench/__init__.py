"""The benchmark of gnd. `bench/run --help` lists its options."""
