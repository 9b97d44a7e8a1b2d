"""Boards, and everything between the host and the runtime on one."""
