"""A photo's session, opened on first need, since saved work shows without the model."""

from threading import Lock

from photochrom.layering.maker import LayerMaker
from photochrom.photo.photo import Photo
from photochrom.photo.treatment import Treatment
from photochrom.session import Colorizer, Session


class LazySession:
    def __init__(self, colorizer: Colorizer, scan: Photo, treatment: Treatment) -> None:
        self._colorizer, self._scan, self._treatment = colorizer, scan, treatment
        self._session: Session | None = None
        self._lock = Lock()

    def adopt(self, session: Session) -> None:
        """Takes a session that has this treatment, in place of opening one."""
        self._session = self._session or session

    def get(self) -> Session:
        with self._lock:
            if self._session is None:
                self._session = Session(self._colorizer, self._scan, self._treatment)
            return self._session

    def maker(self) -> LayerMaker:
        return self.get().maker
