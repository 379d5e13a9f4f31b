"""Carry out changes to cells, in each kind of table."""
