"""What the API's handlers ask FastAPI for."""

from typing import Annotated

from fastapi import Depends, Request

from photochrom.editor.document import Document
from photochrom.editor.store import Store


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _body(request: Request) -> bytes:
    return await request.body()


Documents = Annotated[Store, Depends(_store)]
Body = Annotated[bytes, Depends(_body)]


def _document(store: Documents, key: str) -> Document:
    return store.get(key)


Open = Annotated[Document, Depends(_document)]
