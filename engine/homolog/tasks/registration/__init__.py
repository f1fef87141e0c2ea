"""Aligning two bare images, and finding any point of one in the other, without training."""

from homolog.tasks.registration.aligned import Transfer
from homolog.tasks.registration.registration import Registration, register, register_steps
from homolog.tasks.registration.series import register_series

__all__ = ["Registration", "Transfer", "register", "register_series", "register_steps"]
