"""The instructor's and the student's screens, whoever signed them in."""

from flask import Flask

from service.workspace import courses, entrance, grades, history, marks, releases, reports, uploads


def register(app: Flask) -> None:
    for screens in (entrance, courses, uploads, reports, marks, grades, releases, history):
        app.register_blueprint(screens.blueprint)
