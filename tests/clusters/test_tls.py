import asyncio
import socket

import pytest
from tornado.iostream import SSLIOStream

import pbcm_dask as pb


def survives_a_broken_pipe(security):
    """Break one of two TLS connections in this thread, then wait for a byte on the other."""

    async def connection():
        ends = socket.socketpair()
        near, far = streams = [
            SSLIOStream(context.wrap_socket(end, server_side, do_handshake_on_connect=False))
            for end, server_side, context in (
                (ends[0], False, security.get_connection_args("worker")["ssl_context"]),
                (ends[1], True, security.get_listen_args("worker")["ssl_context"]),
            )
        ]
        await asyncio.gather(near.write(b"a"), far.read_bytes(1))
        return streams

    async def story():
        (broken, gone), (near, far) = await connection(), await connection()
        gone.close()
        with pytest.raises(OSError):  # noqa: PT011, as its kind depends on the platform
            broken.write_to_fd(memoryview(b"b"))
        try:
            arrival = far.read_bytes(1)
            await near.write(b"c")
            return await arrival == b"c"
        finally:
            for stream in broken, near, far:
                stream.close()

    return asyncio.run(story())


def test_a_broken_pipe_spares_the_other_connections_of_the_driver_and_its_workers():
    with pb.cluster(workers=1) as client:
        assert survives_a_broken_pipe(client.security)
        assert client.submit(survives_a_broken_pipe, client.security).result()
