"""The default composer, which adds a larger encoder's evidence once `cirplant learn` has run."""
