lists: [cards, vouchers]
# Each list has this many digests, which compress badly.
digests: 12000
