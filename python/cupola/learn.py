"""Machine learning."""

from cupola._methods import publish

publish(globals())
