# A version with the full name of its commit.
version: 3.1.0+8d9001d32c6a703d95921a77115050f33dd823d3f1730bd35215dcbecad6dc20
