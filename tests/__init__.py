"""The tests. This folder is a package only so that bench can use tests.web.browser."""
