message: one
renderNamespace: true
