image: docker.io/library/busybox:1.37.0
languages: [de, en, es, fr, it]
# Each language has this many lines of 33 bytes, which stand for a file of translations.
lines: 6500
greeting: one
# A version with the full name of its commit.
version: 3.1.0+8d9001d32c6a703d95921a77115050f33dd823d3f1730bd35215dcbecad6dc20
