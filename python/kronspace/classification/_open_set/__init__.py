"""The parts of a `Gallery`: its people, their templates, and what it learns from them."""
