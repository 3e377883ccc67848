size: small
colour: red
