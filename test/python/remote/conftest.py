import pytest

pytest.register_assert_rewrite("scattered")


@pytest.fixture
def url(server, path):
    """That of the scattered file, on `server`."""
    from scattered import write_scattered

    return server.url(write_scattered(path))
