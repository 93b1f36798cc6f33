def pytest_addoption(parser):
    parser.addoption("--seed-factor", type=int, default=1, help="try this many times as many random problems")


def pytest_configure(config):
    config.addinivalue_line("markers", "seeds(count): run the test once for each `seed` below count")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("seeds"):
        metafunc.parametrize("seed", range(marker.args[0] * metafunc.config.getoption("--seed-factor")))
