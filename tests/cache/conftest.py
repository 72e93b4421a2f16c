import shutil
from uuid import uuid4

import pytest

from groundrule.cache import MemoryStore, RedisStore, SemanticCache, SQLiteStore
from tests.cache.support import Clock, RedisServer


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def start_redis(tmp_path_factory):
    pytest.importorskip("redis", reason="the `redis` extra is not installed")
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        pytest.skip("neither redis-server nor valkey-server is installed")
    servers = []

    def start():
        servers.append(RedisServer(program, tmp_path_factory.mktemp("redis")))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def redis_server(start_redis):
    return start_redis()


@pytest.fixture(params=["memory", "sqlite", "redis"])
def open_store(request, tmp_path):
    """Each call opens the same data again, as another worker would."""
    opened, prefix = [], uuid4().hex

    def open_it(**limits):
        if request.param == "memory":
            opened.append(opened[0] if opened else MemoryStore(**limits))
        elif request.param == "sqlite":
            opened.append(SQLiteStore(tmp_path / "cache.db", **limits))
        else:
            opened.append(RedisStore(request.getfixturevalue("redis_server").url, prefix=prefix, **limits))
        return opened[-1]

    yield open_it
    for store in opened:
        store.close()


@pytest.fixture
def open_cache(open_store, clock):
    def open_it(judge="none", *, limits=None, **options):
        return SemanticCache(judge, store=open_store(**limits or {}), clock=clock, **options)

    return open_it
