"""Conventions of Indian legal text: citations, case numbers, courts and party names."""
