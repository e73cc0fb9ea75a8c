"""A small MCP server, written with the official Python SDK."""

import os

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("arithmetic")


@server.tool()
def divide(dividend: int, divisor: int = 2) -> float:
    """Divides one number by another."""
    if divisor == 0:
        raise ToolError("cannot divide by zero")
    return dividend / divisor


@server.tool()
async def hang() -> None:
    """Never returns."""
    await anyio.sleep_forever()


@server.tool()
def process_id() -> int:
    """Gives the id of this process."""
    return os.getpid()


server.run()
