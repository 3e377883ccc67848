message: one
keep: true
