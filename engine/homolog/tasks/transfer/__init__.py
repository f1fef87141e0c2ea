"""Finding arbitrary points of one image in another, without training."""

from homolog.tasks.transfer.registration import Registration, Transfer, register_steps, transfer

__all__ = ["Registration", "Transfer", "register_steps", "transfer"]
