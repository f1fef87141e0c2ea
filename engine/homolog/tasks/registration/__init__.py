"""Finding arbitrary points of one image in another, without training."""

from homolog.tasks.registration.registration import Registration, Transfer, register_steps, transfer

__all__ = ["Registration", "Transfer", "register_steps", "transfer"]
