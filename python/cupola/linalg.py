"""Linear algebra."""

from cupola._methods import publish

publish(globals())
