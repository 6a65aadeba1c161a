"""Turns kernels into machine code. Only this folder imports numba, and only a cache miss imports it."""
