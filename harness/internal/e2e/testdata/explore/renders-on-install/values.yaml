repaired: false
