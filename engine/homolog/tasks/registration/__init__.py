"""Aligning two bare images, and finding any point of one in the other, without training."""

from homolog.tasks.registration.registration import Registration, Transfer, register, register_steps

__all__ = ["Registration", "Transfer", "register", "register_steps"]
