"""Hooks a guard into a redis-py client.

The client, and each pipeline that it makes, becomes an instance of a subclass of its own class. So
other clients are untouched, and whatever redis-py derives from this one is protected too.
"""
from __future__ import annotations

import ast
import dataclasses
import importlib
import inspect
import itertools
import re
from types import SimpleNamespace
from typing import Any, Awaitable, Callable, TypeVar

import redis
from redis.connection import Encoder

from ._errors import PolicyError, UnsupportedClientError
from ._guard import Call, Command, Guard, Stats
from ._keyring import Keyring, Path
from ._plans import ADD, hash_tag

_Client = TypeVar("_Client")
_TRIES_MAX = 10
_match_annotation = re.compile(
    r"(?s)(Command # \d+) \(EVAL.*\) of pipeline caused error: (.*)").match


def _subclass(base: type, methods: dict[str, Any]) -> type:
    return type(base)(base.__name__, (base,), {"__slots__": (), "__module__": __name__, **methods})


def _then(guard: Guard, send: Callable[[], Any], finish: Callable[[Any], Any],
          explain: Callable[[Exception], Exception]) -> Any:
    """Applies `finish` to a reply, or `explain` to an error: at once, or when asyncio has it."""
    async def later(pending: Awaitable[Any]) -> Any:
        try:
            return finish(await pending)
        except guard.errors.ResponseError as error:
            raise explain(error) from None

    try:
        reply = send()
    except guard.errors.ResponseError as error:
        raise explain(error) from None
    return later(reply) if inspect.iscoroutine(reply) else finish(reply)


class _Queued:
    """The scripts' calls in a pipeline."""

    def __init__(self) -> None:
        self.calls: dict[int, Call] = {}  # by their places in the queue
        self.hidden: list[int] = []  # the places of those that the application did not queue
        self.loaded: set[object] = set()

    def mend(self, guard: Guard, replies: list[Any]) -> list[Any]:
        for place, call in self.calls.items():
            reply = replies[place]
            replies[place] = (guard.explain(reply) if isinstance(reply, Exception)
                              else call.finish(reply, call.key))
        for place in reversed(self.hidden):
            if isinstance(reply := replies.pop(place), Exception):
                replies[place - 1] = reply
        return replies


def _explain_raised(guard: Guard, queued: _Queued, error: Exception) -> Exception:
    """redis-py quotes the command that failed, which here would be a script and its tokens."""
    found = _match_annotation(str(error))
    call = queued.calls.get(int(found[1].split()[-1]) - 1) if found else None
    if not found or not call:
        return error
    # A cluster with asyncio quotes the error's arguments as a tuple.
    error.args = ast.literal_eval(found[2]) if found[2].endswith(",)") else (found[2],)
    error = guard.explain(error)
    error.args = (f"{error} ({found[1]} of pipeline)",)
    return error


def _pipeline_class(base: Any, guard: Guard) -> type:
    def queued_in(pipeline: Any) -> _Queued:
        # A pipeline is emptied in many ways, and then the places no longer hold.
        queued: _Queued | None = pipeline._hllguard_queued
        if queued is None or base.__len__(pipeline) == 0:
            queued = pipeline._hllguard_queued = _Queued()
        return queued

    def queue(pipeline: Any, call: Call, options: dict[str, Any]) -> Any:
        """A lost script would fail while the rest of a transaction ran, so each batch brings it."""
        queued, place = queued_in(pipeline), base.__len__(pipeline)
        needs = (call.script.sha, hash_tag(call.words[1]) if guard.is_cluster else None)
        if needs in queued.loaded and not guard.raw_transactions:
            queued.calls[place] = call
            return base.execute_command(
                pipeline, "EVALSHA", call.script.sha, *call.words, **options)

        def finish(reply: Any) -> Any:
            if reply is not pipeline:  # after WATCH and before MULTI, commands are sent at once
                return call.finish(reply, call.key)
            queued.calls[place] = call
            if not guard.raw_transactions:
                queued.loaded.add(needs)
            return pipeline

        return _then(guard, lambda: base.execute_command(
            pipeline, "EVAL", call.script.text, *call.words, **options), finish, guard.explain)

    def execute_command(self: Any, *command: Any, **options: Any) -> Any:
        call = guard.plan(command)
        if call is None:
            if self._hllguard_queued:
                queued_in(self)
            return base.execute_command(self, *command, **options)
        reply = queue(self, call, options)
        for other in call.apart:
            queued_in(self).hidden.append(base.__len__(self))
            queue(self, other, {})
        return reply

    def execute(self: Any, *args: Any, **options: Any) -> Any:
        queued = queued_in(self)
        self._hllguard_queued = None
        if not queued.calls:
            return base.execute(self, *args, **options)
        return _then(guard, lambda: base.execute(self, *args, **options),
                     lambda replies: queued.mend(guard, replies),
                     lambda error: _explain_raised(guard, queued, error))

    def annotate_exception(self: Any, error: Exception, number: int, command: Command) -> None:
        """With asyncio, redis-py 6.4 loses the error's own words here."""
        words = str(error)
        base.annotate_exception(self, error, number, command)
        error.args = (error.args[0].replace("{exception.args}", words), *error.args[1:])

    def forgetting(name: str) -> Callable[..., Any]:
        """On a cluster, some commands are queued without execute_command."""
        def method(self: Any, *args: Any, **options: Any) -> Any:
            queued_in(self)
            return getattr(base, name)(self, *args, **options)

        return method

    return _subclass(base, {
        "execute_command": execute_command,
        "execute": execute,
        "annotate_exception": annotate_exception,
        **{name: forgetting(name) for name in ("delete", "unlink", "mset_nonatomic")
           if hasattr(base, name)},
        **_makers(base, guard),
        "__len__": lambda self: base.__len__(self) - len(queued_in(self).hidden),
    })


def _namespace_class(base: Any, guard: Guard) -> type:
    return _subclass(base, _makers(base, guard))


def _makers(base: Any, guard: Guard) -> dict[str, Callable[..., Any]]:
    """Replaces the methods that lead to a pipeline. One from json(), ft() or ts() takes core
    commands too, and is not made by the client's own method."""
    def maker(name: str, derive: Callable[[Any, Guard], type]) -> Callable[..., Any]:
        classes: dict[type, type] = {}

        def make(self: Any, *args: Any, **options: Any) -> Any:
            made = getattr(base, name)(self, *args, **options)
            plain = type(made)
            if plain not in classes:
                classes[plain] = derive(plain, guard)
            made.__class__ = classes[plain]
            made._hllguard_queued = None
            return made

        return make

    return {name: maker(name, _pipeline_class if name == "pipeline" else _namespace_class)
            for name in ("pipeline", "json", "ft", "ts") if inspect.isfunction(
                getattr(base, name, None))}


def _patiently(send: Callable[..., Any], errors: Any) -> Callable[..., Any]:
    """While a slot moves, a call that names several keys gets TRYAGAIN, where a plain add would
    not. redis-py gives up within 0.4 seconds. Repeating an add or a union is harmless."""
    def may_pass(error: Exception, tries: int) -> bool:
        return tries < _TRIES_MAX and str(error).startswith("TTL exhausted")

    def send_sync(*words: Any, **options: Any) -> Any:
        for tries in itertools.count(1):
            try:
                return send(*words, **options)
            except errors.ClusterError as error:
                if not may_pass(error, tries):
                    raise

    async def send_async(*words: Any, **options: Any) -> Any:
        for tries in itertools.count(1):
            try:
                return await send(*words, **options)
            except errors.ClusterError as error:
                if not may_pass(error, tries):
                    raise

    return send_async if inspect.iscoroutinefunction(send) else send_sync


def _client_class(base: Any, guard: Guard) -> type:
    """A lone call names its script by its SHA-1, and sends the text if the server lacks it."""
    forward, errors = base.execute_command, guard.errors
    send = _patiently(forward, errors) if guard.is_cluster else forward

    def run(client: Any, call: Call, options: dict[str, Any]) -> Any:
        script, words, finish, key, _ = call
        try:
            if not guard.raw_transactions:
                try:
                    return finish(send(client, "EVALSHA", script.sha, *words, **options), key)
                except errors.NoScriptError:
                    pass
            return finish(send(client, "EVAL", script.text, *words, **options), key)
        except errors.ResponseError as error:
            raise guard.explain(error) from None

    async def run_async(client: Any, call: Call, options: dict[str, Any]) -> Any:
        script, words, finish, key, _ = call
        try:
            if not guard.raw_transactions:
                try:
                    return finish(await send(client, "EVALSHA", script.sha, *words, **options), key)
                except errors.NoScriptError:
                    pass
            return finish(await send(client, "EVAL", script.text, *words, **options), key)
        except errors.ResponseError as error:
            raise guard.explain(error) from None

    def execute_command(self: Any, *command: Any, **options: Any) -> Any:
        if len(command) == 3 and (words := guard.shortcut(command)):
            try:
                reply = send(self, "EVALSHA", ADD.sha, *words, **options)
                guard.stats.keyed += 1
                return reply
            except errors.ResponseError as error:
                if not guard.needs_plan(command, error):
                    raise guard.explain(error) from None
        call = guard.plan(command)
        if call is None:
            return forward(self, *command, **options)
        reply = run(self, call, options)
        for other in call.apart:
            run(self, other, {})
        return reply

    async def execute_async(self: Any, *command: Any, **options: Any) -> Any:
        if len(command) == 3 and (words := guard.shortcut(command)):
            try:
                reply = await send(self, "EVALSHA", ADD.sha, *words, **options)
                guard.stats.keyed += 1
                return reply
            except errors.ResponseError as error:
                if not guard.needs_plan(command, error):
                    raise guard.explain(error) from None
        call = guard.plan(command)
        if call is None:
            return await forward(self, *command, **options)
        reply = await run_async(self, call, options)
        for other in call.apart:
            await run_async(self, other, {})
        return reply

    return _subclass(base, {
        "execute_command": execute_async if inspect.iscoroutinefunction(send) else execute_command,
        **_makers(base, guard),
        "_hllguard": guard,
    })


def _calls_execute_command(target: Any, method: str) -> bool:
    """Tries a method on a stand-in that has no connection, and nothing but execute_command."""
    calls: list[Command] = []
    stand_in = SimpleNamespace(execute_command=lambda *command, **_: calls.append(command))
    try:
        getattr(type(target), method)(stand_in, "a", "b")
    except (AttributeError, TypeError):
        return False
    return calls == [(method.upper(), "a", "b")]


def _check_hooks(client: Any) -> None:
    cure = "protect is tested with redis-py 4.3.4 to 7.4"
    if not hasattr(redis, "RedisCluster") or redis.VERSION[:3] < (4, 3, 4):
        raise UnsupportedClientError(f"redis-py {redis.__version__} is too old; {cure}")
    if not all(hasattr(client, name) for name in ("execute_command", "pipeline", "get_encoder")):
        raise UnsupportedClientError(
            f"a {type(client).__name__} is not a Redis or a RedisCluster of redis-py; {cure}")
    if hasattr(client, "execute"):
        raise UnsupportedClientError("this is a pipeline; protect the client that makes it")
    for target, method in ((client, "pfadd"), (client, "pfcount"), (client, "pfmerge"),
                           (client.pipeline(), "pfadd")):
        replaced = {method, "execute_command", "pipeline"} & vars(target).keys()
        if replaced or not _calls_execute_command(target, method):
            raise UnsupportedClientError(
                f"{type(target).__name__}.{method} may not go through its class's execute_command, "
                f"where protect would see it; {cure}, before anything else wraps the client")


def _library_of(client: Any) -> Any:
    """valkey-py is a fork of redis-py, with exceptions of its own."""
    modules = (kind.__module__.partition(".")[0] for kind in type(client).__mro__)
    return importlib.import_module("valkey") if "valkey" in modules else redis


def _encoder_of(client: Any) -> Encoder:
    """Without asyncio, redis-py lets hiredis write its commands if it can, and that ignores the
    client's encoding. valkey-py does the same with libvalkey."""
    names = vars(_library_of(client).connection)
    packs_natively = names.get("LIBVALKEY_AVAILABLE") or (
        "HiredisRespSerializer" in names
        and names.get("HIREDIS_PACK_AVAILABLE", names.get("HIREDIS_AVAILABLE")))
    if (packs_natively and not inspect.iscoroutinefunction(type(client).execute_command)
            and client.get_connection_kwargs().get("command_packer") is None):
        encoder: Encoder = type(client.get_encoder())("utf-8", "strict", False)
        return encoder
    encoder = client.get_encoder()
    return encoder


def protect(client: _Client, policy: Path, *, key_file: Path | None = None,
            key_text: str | bytes | None = None) -> _Client:
    """Makes a client key its adds as the policy file says, and returns it. It sends nothing.

    The client is a Redis or a RedisCluster, with or without asyncio. `key_file`, a path, or
    `key_text`, a key file's contents, overrides the policy's key_file.

    It cannot see inside your own Lua, and warns when a script is given a counter's key.
    """
    hooked: Any = client
    _check_hooks(client)
    keyring = Keyring(policy, key_file, key_text)
    if hasattr(type(client), "_hllguard"):
        if keyring.summary() != hooked._hllguard.keyring.summary():
            raise PolicyError("the client already has another policy or key; make a new client")
        return client
    hooked.__class__ = _client_class(type(client), Guard(
        keyring, _encoder_of(client), _library_of(client).exceptions,
        hasattr(client, "nodes_manager")))
    return client


def stats(client: object) -> Stats:
    """Returns what a protected client and its pipelines have done so far."""
    guard: Guard | None = getattr(type(client), "_hllguard", None)
    if guard is None:
        raise ValueError("the client is not protected")
    return dataclasses.replace(guard.stats)
