"""Seeded inputs. Expected results come from the Python here, never from a checker."""
