languages: [de, en, es, fr, it]
# Each language has this many lines of 33 bytes, which stand for a file of translations.
lines: 6500
greeting: one
