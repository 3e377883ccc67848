message: one
