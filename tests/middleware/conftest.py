import asyncio
import inspect
from contextlib import ExitStack
from functools import wraps

import httpx
import pytest

from groundrule import Pipeline, SemanticCache
from groundrule.middleware.service import ServiceSettings, create_app
from tests.middleware.support import HangingJudge, scripted_model, serving


@pytest.fixture(params=["sync", "async"])
def guard(request):
    """Wraps an ordinary function with a pipeline, so that each test runs under both drivers."""

    def wrap(pipeline, app):
        if request.param == "sync":
            return pipeline(app)

        @wraps(app)
        async def async_app(*args, **kwargs):
            return app(*args, **kwargs)

        wrapped = pipeline(async_app)
        assert inspect.iscoroutinefunction(wrapped)
        return lambda *args, **kwargs: asyncio.run(wrapped(*args, **kwargs))

    return wrap


@pytest.fixture
def hanging():
    judge = HangingJudge()
    yield judge
    judge.released.set()


@pytest.fixture(scope="session")
def running_model():
    with scripted_model() as model:
        yield model


@pytest.fixture
def model(running_model):
    running_model.will_say()
    return running_model


@pytest.fixture
def service():
    """Starts the service on loopback, and gives a client of it."""
    with ExitStack() as stack:

        def start(settings=None, pipeline=None, dispatcher=None, database=None, **options):
            pipeline = pipeline or Pipeline("none", cache=SemanticCache("none"), **options)
            app = create_app(pipeline, settings or ServiceSettings(), dispatcher=dispatcher, database=database)
            return stack.enter_context(httpx.Client(base_url=stack.enter_context(serving(app)), timeout=60))

        yield start
