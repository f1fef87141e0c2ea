"""Faults that the user can mend. Their text is shown as it is, so it names the cause and the cure."""


class HomologError(Exception):
    """Base of every error that the user can mend."""


class InputError(HomologError, ValueError):
    """An argument or setting has the wrong shape or value."""


class ImageError(HomologError):
    """An image is missing, unreadable or too large."""


class FormatError(HomologError):
    """A label, pairs or project file cannot be read."""


class SaveError(HomologError):
    """A file could not be written; whatever was there before is intact."""


class TrainingError(HomologError):
    """The labels are not enough to train on."""


class ModelError(HomologError):
    """A model file is damaged, or the model cannot do what was asked."""


class DamagedModelError(ModelError, ValueError):
    """Stored arrays are missing, or do not fit together."""


class FeaturesError(HomologError):
    """Pretrained features are not available."""
