"""An invented history, with which the real engine is shown to somebody who has none."""
